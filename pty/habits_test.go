package pty

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"retake/internal/testenv"
)

// withRC returns a rig whose home has this rc file, and a program in ~/versions/N.
func withRC(t *testing.T, shell, rc string) *rig {
	t.Parallel()
	r := newRig(t, Options{Env: []string{"SHELL=" + shell}})
	r.run(`for n in 1 2; do mkdir -p ~/versions/$n; echo "echo lang $n" >~/versions/$n/lang; chmod +x ~/versions/$n/lang; done; unset n`)
	if err := os.WriteFile(filepath.Join(r.run("echo ~"), "."+shell+"rc"), []byte(rc), 0o600); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyAPersonsCommandsHaveTheirHabits(t *testing.T) {
	r := withRC(t, "bash", `[[ $- == *i* ]] || return
		echo welcome
		alias say='echo said' twice='say it; say' echo='echo loud' mine=false
		export PATH=~/versions/1:$PATH COLOUR=blue FLAVOUR=salt SOME_API_KEY=made-up-for-a-test
		manager_home=~/versions
		_switch() { PATH=$manager_home/$1:$PATH; }
		manager() { _switch "$2"; }
		stall() { read line; }`)
	r.run("alias mine='printf shell'")
	before := string(r.State())
	person := r.sit()
	person.types("twice | cat # say\r").gets("echo loud said it; echo loud said | cat # say", "loud said it")
	person.types("\x1b[A\r").gets("echo loud said it; echo loud said | cat # say", "loud said it")
	person.types("mine\r").gets("mine", "shell")
	person.types("lang; false\r").gets("lang; false", "lang 1")
	person.types("printf %s $? $COLOUR \"[$SOME_API_KEY]\"\r").gets(`printf %s $? $COLOUR "[$SOME_API_KEY]"`, "1blue[]")
	person.types("stall\r").gets("stall", "")
	person.types("\x03").gets("<ctrl+c>", "")
	if after := string(r.State()); after != before {
		t.Errorf("the state went from %s to %s", before, after)
	}
	r.prints(`type say lang manager stall 2>/dev/null; echo "[$COLOUR]"`, "[]")

	person.types("FLAVOUR=sweet; manager use 2\r").gets("FLAVOUR=sweet; manager use 2", "")
	r.prints(`lang; echo $FLAVOUR $manager_home; type manager 2>/dev/null`, "lang 2\nsweet")
	person.types("lang\r").gets("lang", "lang 2")
}

func TestAZshUsersHabits(t *testing.T) {
	testenv.Need(t, "zsh")
	r := withRC(t, "zsh", `echo welcome; only_zsh() { :; }
		alias say="echo 'it is'" pwd=only_zsh
		export PATH=~/versions/1:$PATH NVM_DIR=~
		nvm() { :; }`)
	r.run(`echo 'nvm() { echo "nvm $1"; }' >~/nvm.sh`)
	r.sit().types("say $(lang); nvm ls; pwd\r").gets("echo 'it is' $(lang); nvm ls; pwd", "it is lang 1\r\nnvm ls")
	r.prints("type lang nvm 2>/dev/null", "")
}

func TestAnRCFileThatExitsCostsOnlyTheHabits(t *testing.T) {
	withRC(t, "bash", "alias echo=false; exec true").sit().types("echo fine\r").gets("echo fine", "fine")
}

// FuzzExpand holds that aliases end, even in a circle, and that other commands are left alone.
func FuzzExpand(f *testing.F) {
	f.Add("alias a='b x'\nalias b='a; c'\nalias -- s='s '", "s a `b \\`a\\`` $(a) <<a\n$(b)\na")
	f.Fuzz(func(t *testing.T, aliases, command string) {
		h := habits{aliases: parseAliases(aliases[:min(len(aliases), 80)])}
		named := false
		for name := range h.aliases {
			named = named || strings.Contains(command, name)
		}
		got := h.expand(command, func(string) bool { return false })
		if !named && got != command {
			t.Errorf("%q became %q", command, got)
		}
	})
}

package approve

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"retake/recordings"
)

// workspace makes a project, with a folder beside it that two links lead to.
func workspace(t testing.TB) Context {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"w/a.txt", "w/b.txt", "w/.env", "w/src/m.go", "w/vendor/v.go", "w/odd/-o", "w/bare/HEAD", "w/links/ok", "other/note"} {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"w/links/out": "../../other", "w/links/note": "../../other/note", "w/alias": ".env"} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	return Context{Root: filepath.Join(top, "w"), Redefined: func(name string) bool { return name == "nl" }}
}

func shell(command string) recordings.Call {
	return recordings.NewCall("shell", map[string]string{"command": command})
}

func file(tool, path string) recordings.Call {
	return recordings.NewCall(tool, map[string]string{"path": path})
}

func rules(t *testing.T, texts ...string) (rules []Rule) {
	t.Helper()
	for _, text := range texts {
		rule, err := ParseRule(text)
		if err != nil {
			t.Fatal(err)
		}
		rules = append(rules, rule)
	}
	return rules
}

var readOnlyCommands = []string{
	"ls", "ls -la src", "cat a.txt | head -n 3 | wc -l", "cat *.txt src/*.go", "pwd; echo done",
	`grep -rn "/api/v1" . 2>/dev/null`, `grep -E 'a|b' a.txt 2>&1 || true`, "cd src && cat ../a.txt", "wc -l <a.txt",
	"sed -n '1,20p' a.txt", "sed -n -e '/^func/,/^}/p' src/m.go", "sed 's/[a-z]*/x/g;3q' a.txt",
	"find . -name '*.go' -not -path './vendor/*'", "sort -u a.txt | uniq -c", "cut -d/ -f1 a.txt", "tr / _ <a.txt",
	"git status --short", "git --no-pager log --oneline -5", "git diff HEAD~1 -- src", "git branch -a", "git show 'HEAD@{1}'",
	`echo "at $(pwd)"`, "echo $?", "[ -f a.txt ] && echo yes", "if test -d src; then ls src; fi", "LC_ALL=C sort a.txt",
	"cat <<'EOF'\n$(rm a.txt)\nEOF", "command -v go", `printf '%s\n' a`, "diff a.txt b.txt", "time ls", "ls # rm a.txt", `\ls`,
	"cat {a,b}.txt", `grep -rn "//" --include=*.go .`, "grep -c .. a.txt", "sort -t/ -k2 a.txt", "tac a.txt", "sed 's|a/b|c|;s#^./##' a.txt",
	"awk '{print $1}' a.txt", "awk -F / 'NR>=1 || /a/ {print $2}' *.txt",
	"git -C src log -SOpen -- m.go", "git cat-file -p HEAD", "git remote get-url origin", "git tag -l 'v*' --sort=-v:refname", "git branch --contains HEAD",
}

var askingCommands = []string{
	"rm a.txt", "ls; rm a.txt", "ls\nrm a.txt", "ls | xargs rm", "./ls", "ls &", "echo 'unclosed", "nl a.txt", "ls\r",
	"echo x >a.txt", "echo x >>a.txt", ">a.txt", "ls &>log", "ls >&log", "cat <>a.txt", "{ ls; } >log", "ls {fd}>/dev/null",
	"echo $(rm a.txt)", `echo "$(rm a.txt)"`, "echo `ls`", "cat <(rm a.txt)", "cat $(echo a.txt)", "cat <<EOF\n$(rm a.txt)\nEOF",
	"echo $TOKEN", "cat <<EOF\n$TOKEN\nEOF", "cat <<<$TOKEN", "echo ${x:=1}", "echo $((x=1))", "$x", "x=1", "PATH=. ls", "export A=1",
	"ls() { :; }", "for f in *; do cat $f; done", "env", "jq -n env", "printf -v PATH .", "printf %n PATH", "test -v 'a[0]'",
	"cat ../other/note", "cat /etc/passwd", "ls ~", "ls ~root", "cat links/note", "cat links/*", "cat links/out/../other/note", "ls .*",
	"cat {a.txt,../other/note}", `cat $'..\x2fother/note'`, "cat <../other/note", "cat </nowhere", "echo ../*", "cat /proc/self/cwd/a.txt",
	"cd ..", "cd", "cd -", "cd links/out", "cd links && cat note", "cd nowhere; cat links/note", "(cd src) && cat ../other/note",
	"grep -f../other/note a.txt", "grep --file=../other/note a.txt", "grep -R x .", "diff -r links src", "wc --files0-from=a.txt",
	"find . -delete", `find . -exec rm {} \;`, "find . -fprint x", "find -L .", "rg --pre=cat x",
	"sort -o a.txt b.txt", "sort -uoa.txt b.txt", "sort --out=a.txt b.txt", "cd odd && sort *", "uniq a.txt b.txt", "date -s now",
	"sed -i s/a/b/ a.txt", "sed -ni p a.txt", "sed --in-place p a.txt", "sed 'w x' a.txt", "sed 's/a/b/w x' a.txt", "sed '1e ls' a.txt", "sed -f a.txt", "sed p -e 'w x' a.txt",
	"git -c core.pager=cat log", "git commit -m x", "git branch new", "git branch -D old", "git stash", "git diff --output=x", "git grep -Ocat x", "cd bare && git status",
	"git -C .. status", "git -C bare log", "git -C links diff note ok", "git -C src commit", "git tag v1", "git branch --merged -d old", "git remote add a b",
	"{rm,a.txt}", "echo {$,}TOKEN", "sort {-o,a.txt}", "grep x ..", "grep -e x ..", "grep .. --regexp=x", "grep -f ../other/note a.txt", "sed 's|a|b|w x' a.txt",
	`awk '{print >"x"}' a.txt`, `awk '{print | "cat"}' a.txt`, `awk 'BEGIN{system("ls")}'`, `awk 'BEGIN{"ls" | getline}'`, `awk 'BEGIN{print ENVIRON["A"]}'`,
	"awk -f a.txt", "awk 1 -i inplace a.txt", "awk 1 ../other/note", "awk 1 links/*", "awk 1 /nowhere",
}

func TestReadOnlyCommands(t *testing.T) {
	t.Setenv("CDPATH", "")
	t.Setenv("HOME", t.TempDir())
	c := workspace(t)
	for _, command := range readOnlyCommands {
		if ok, why := ReadOnly(shell(command), c); !ok {
			t.Errorf("%q asks: %s", command, why)
		}
	}
	for _, command := range askingCommands {
		if ok, why := ReadOnly(shell(command), c); ok || why == "" {
			t.Errorf("%q runs unasked", command)
		}
	}
	c.Dir = filepath.Dir(c.Root)
	for command, want := range map[string]bool{"ls": false, "cd w && ls": true, "cd w; ls": false} {
		if ok, _ := ReadOnly(shell(command), c); ok != want {
			t.Errorf("outside the workspace, %q: read-only is %v", command, ok)
		}
	}
}

// Bash itself is the judge of what a command does.
func TestWhatPassesChangesNothing(t *testing.T) {
	c := workspace(t)
	list := func() (files []string) {
		_ = filepath.Walk(filepath.Dir(c.Root), func(path string, info os.FileInfo, _ error) error {
			files = append(files, fmt.Sprint(path, info.Size(), info.Mode(), info.ModTime()))
			return nil
		})
		return files
	}
	before := list()
	for _, command := range readOnlyCommands {
		bash := exec.Command("bash", "-c", command)
		bash.Dir, bash.Env = c.Root, []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.Root)}
		_ = bash.Run()
		if bash.ProcessState == nil || !slices.Equal(before, list()) {
			t.Fatalf("%q did not run, or changed something", command)
		}
	}
}

func TestReadOnlyTools(t *testing.T) {
	c := workspace(t)
	for call, want := range map[string]bool{
		`read {"path":"a.txt"}`: true, `read {"path":"links/note"}`: false, `edit {"path":"a.txt"}`: false,
		`keys {"timeout":5}`: true, `keys {"text":"y"}`: false, `keys {"keys":["enter"]}`: false,
		`recall {"step":1}`: true, `issues_list {}`: false, `shell {"command":7}`: false,
		`shell {"command":"ls","terminal":"server"}`: false, `shell {"command":"ls","Command":"rm a.txt"}`: false,
	} {
		tool, args, _ := strings.Cut(call, " ")
		if ok, _ := ReadOnly(recordings.Call{Tool: tool, Args: json.RawMessage(args)}, c); ok != want {
			t.Errorf("%s: read-only is %v", call, ok)
		}
	}
	if ok, _ := ReadOnly(shell("echo "+strings.Repeat("a", maxScript)), c); ok {
		t.Error("a command past the limit was judged")
	}
}

func TestAGlobPastTheLimitAsks(t *testing.T) {
	c := Context{Root: t.TempDir()}
	for i := range 101 { // each link is the folder itself, so */* matches 101 × 101 names
		if err := os.Symlink(".", filepath.Join(c.Root, fmt.Sprint(i))); err != nil {
			t.Fatal(err)
		}
	}
	if ok, why := ReadOnly(shell("ls */*"), c); ok || !strings.Contains(why, "cannot be told") {
		t.Errorf("%v: %s", ok, why)
	}
}

func TestAllows(t *testing.T) {
	c := workspace(t)
	allowed := rules(t, "shell(go test *)", "shell(make)", "shell(nl *)", "edit(src/**)", "edit(*.md)", "read(../other)", "docs_*")
	for _, test := range []struct {
		call recordings.Call
		want bool
	}{
		{shell("go test"), true}, {shell("cd src && go test ./... 2>&1 | tail -5"), true}, {shell("go test $PKG"), true},
		{shell("go test >src/log"), true}, {shell("make"), true}, {shell("cat links/note"), true},
		{shell("make clean"), false}, {shell("go test; rm a.txt"), false}, {shell("go test $(rm a.txt)"), false},
		{shell("go test >log"), false}, {shell("GOFLAGS=-x go test"), false}, {shell("go testify"), false}, {shell("nl a.txt"), false},
		{file("write", "src/new/n.go"), true}, {file("edit", "vendor/README.md"), true}, {file("read", "links/note"), true},
		{file("edit", "src/../a.txt"), false}, {file("write", "links/out/x.md"), false}, {file("write", "src/.git/config"), false},
		{file("docs_search", ""), true}, {file("skill", ""), true}, {file("db_drop", ""), false},
	} {
		if got := Allows(allowed, test.call, c); got != test.want {
			t.Errorf("%s %s: allowed is %v", test.call.Tool, test.call.Args, got)
		}
	}
}

func TestDenies(t *testing.T) {
	c := workspace(t)
	denied := rules(t, "shell(git push)", "shell(rm -rf *)", "read(.env)", "edit(vendor/)", "db_*", "shell(npm publish:*)", "shell(scp:*)",
		"edit(*.[ch])", "edit(app/[id]/)")
	for _, test := range []struct {
		call recordings.Call
		want bool
	}{
		{shell("git push origin main"), true}, {shell("ls && /usr/bin/git -C src push"), true}, {shell(`echo "$(git push)"`), true},
		{shell("sudo -u me env A=1 git push"), true}, {shell("bash -lc 'cd src; git push'"), true}, {shell("bash <<EOF\ngit push\nEOF"), true},
		{shell("git push\necho 'unclosed"), true}, {shell("rm -fr src"), true}, {shell("rm -r src -f"), true},
		{shell("cat .env"), true}, {shell("cd src && cat ../.en*"), true}, {shell("cat alias"), true},
		{shell("echo x >vendor/v.go"), true}, {shell("sed -i s/a/b/ vendor/*.go"), true},
		{shell("rm -Rf src"), true}, {shell("rm --recursive --force src"), true}, {shell("git --no-pager -c a=b push"), true},
		{shell("echo 'git push' | bash"), true}, {shell("sudo bash <<EOF\ngit push\nEOF"), true}, {shell("uv run git push"), true},
		{shell("cp .env{,.bak}"), true}, {shell("for f in a .env; do cat $f; done"), true}, {shell("F=.env; cat $F"), true},
		{shell("git show HEAD:.env"), true}, {shell("pushd vendor; touch x"), true}, {shell("git checkout -- vendor/v.go"), true},
		{shell("cp -t vendor a.txt"), true}, {shell("cp a.txt vendor -f"), true}, {shell("dd if=a.txt of=vendor/x"), true},
		{shell("find vendor -name x -delete"), true}, {shell("gofmt -w vendor"), true}, {shell("prettier --write vendor"), true},
		{shell("npm publish --tag next"), true}, {shell("scp a.txt b"), true},
		{shell("git stash push"), false}, {shell("git log --grep push"), false}, {shell("echo .env >>.gitignore"), false},
		{shell("grep -r --exclude=.env x ."), false}, {shell("dd if=vendor/v.go of=x"), false}, {shell("command -v git push"), false},
		{recordings.NewCall("keys", map[string]string{"text": "git push"}), true},
		{file("read", "alias"), true}, {file("edit", ".env"), true}, {file("write", "vendor/new.go"), true}, {file("db_drop", ""), true},
		{file("write", "src/a.h"), true}, {file("write", "src/a.o"), false}, {file("write", "app/[id]/page.tsx"), true},
		{shell("git status"), false}, {shell("echo git push"), false}, {shell("git commit -m 'do not push'"), false}, {shell("rm -r src"), false},
		{shell("cp vendor/v.go src"), false}, {shell("wc -l *.txt"), false}, {file("read", "vendor/v.go"), false},
	} {
		if _, got := Denies(denied, test.call, c); got != test.want {
			t.Errorf("%s %s: denied is %v", test.call.Tool, test.call.Args, got)
		}
	}
}

func TestSuggest(t *testing.T) {
	c := workspace(t)
	for command, want := range map[string]string{
		"go test ./... | tail":      "shell(go test *)",
		"go vet . && go test .":     "shell(go vet *; go test *)",
		"npm run lint -- --fix":     "shell(npm run lint *)",
		"python3 -m pytest -x":      "shell(python3 -m pytest *)",
		"python3 -c 'print(1)'":     "shell(python3 -c 'print(1)')",
		"CGO_ENABLED=0 go build -v": "shell(CGO_ENABLED=0 go build *)",
		"rm -r build":               "shell(rm -r build)",
		"touch a.txt":               "shell(touch a.txt)",
		"echo x >log":               "shell(=echo x >log)",
	} {
		if got := Suggest(shell(command), c); got != want {
			t.Errorf("%q: got %s, want %s", command, got, want)
		}
	}
	for path, want := range map[string]string{"a.txt": "edit(**)", ".git/config": "edit(" + c.Root + "/.git/config)"} {
		if got := Suggest(file("write", path), c); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestParseRuleSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"go test": "as in shell(go test *)", "shell(ls": "closing bracket", "edit()": "empty", "Bash": "called shell", "Bash(ls)": "called shell",
		"shell(ls | wc)": "shell(=TEXT)", "keys(y)": "only shell", "shell(git {push,pull})": "plain words",
		"read(*.{pem,key})": "a rule for each",
	} {
		if _, err := ParseRule(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, command := range append(readOnlyCommands, askingCommands...) {
		f.Add(command)
	}
	c := workspace(f)
	f.Fuzz(func(t *testing.T, command string) {
		call := shell(command)
		ok, _ := ReadOnly(call, c)
		if ok && !Allows(nil, call, c) {
			t.Error("read-only, yet not allowed")
		}
		if first, _ := ReadOnly(shell("rm a.txt\n"+command), c); first {
			t.Error("what follows hides a removal")
		}
		if _, denied := Denies(rules(t, "read(.env)", "shell(rm)"), shell("rm a.txt\n"+command), c); !denied {
			t.Error("what follows hides a removal from a deny rule")
		}
		suggested := Suggest(call, c)
		if suggested != "" && !Allows(rules(t, suggested), call, c) {
			t.Errorf("%s does not allow the call that it came from", suggested)
		}
		for _, tool := range []string{"shell", "edit"} {
			if rule, err := ParseRule(tool + "(" + command + ")"); err == nil {
				Allows([]Rule{rule}, call, c)
				Denies([]Rule{rule}, call, c)
			}
		}
	})
}

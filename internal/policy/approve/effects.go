package approve

import (
	"slices"
	"strings"
)

// oneOf reports whether name is among these names, which spaces separate.
func oneOf(name, names string) bool { return slices.Contains(strings.Fields(names), name) }

// runsScripts reports whether a program takes shell commands as text.
func runsScripts(name string) bool { return oneOf(name, "bash sh zsh dash eval su ssh watch") }

// movesShell reports whether a builtin may change the shell's directory.
func movesShell(name string) bool { return oneOf(name, "cd pushd popd source . eval") }

// takesScript reports whether a wrapper is given its command as one text.
func takesScript(name string, args []word) bool {
	return name == "env" && hasWord(args, "-S --split-string") || oneOf(name, "flock script") && slices.ContainsFunc(args, func(w word) bool {
		return w.text == "--command" || strings.HasSuffix(w.letters(), "c")
	})
}

// wrapsCommands reports whether a command runs another, whose words are among its arguments.
func wrapsCommands(name string, args []word) bool {
	switch name {
	case "find":
		return hasWord(args, "-exec -execdir -ok -okdir")
	case "command":
		return !hasWord(args[:min(len(args), 1)], "-v -V")
	case "uv", "poetry", "pipenv", "conda", "bundle", "npm", "pnpm", "yarn":
		return hasWord(args[:min(len(args), 1)], "run exec")
	}
	_, wraps := wrapperNamed(name)
	return wraps || oneOf(name, "sudo doas builtin exec xargs setsid flock watch eval ssh npx then do else "+
		"chrt taskset prlimit setarch arch unshare caffeinate unbuffer chronic script strace ltrace valgrind busybox xvfb-run")
}

func hasWord(words []word, texts string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return oneOf(w.text, texts) })
}

// changedBy returns the arguments that the usual file commands change.
func changedBy(name string, args []word) []word {
	hasLetter := func(letter string) bool {
		return slices.ContainsFunc(args, func(w word) bool { return strings.Contains(w.letters(), letter) })
	}
	switch {
	case oneOf(name, "cp ln install rsync"):
		return destination(name, args)
	case name == "dd":
		return slices.DeleteFunc(slices.Clone(args), func(w word) bool { return !strings.HasPrefix(w.text, "of=") })
	case name == "git":
		args = afterGitOptions(args)
		if len(args) > 0 && oneOf(args[0].text, "rm mv checkout restore clean") {
			return args[1:]
		}
	case oneOf(name, "rm rmdir unlink mv tee touch truncate chmod chown mkdir shred"),
		oneOf(name, "sed perl") && hasLetter("i"),
		oneOf(name, "gofmt goimports") && hasWord(args, "-w"),
		name == "find" && hasWord(args, "-delete"),
		slices.ContainsFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "--in-place") || oneOf(w.text, "--write --fix") }):
		return args
	}
	return nil
}

// destination returns where cp and its like copy to.
func destination(name string, args []word) (last []word) {
	for i, w := range args {
		switch {
		case strings.HasPrefix(w.text, "--target-directory="):
			return args[i : i+1]
		case i > 0 && name != "rsync" && oneOf(args[i-1].text, "-t --target-directory"):
			return args[i : i+1]
		case !w.isFlag():
			last = args[i : i+1]
		}
	}
	return last
}

// afterGitOptions returns git's arguments from the verb on.
func afterGitOptions(args []word) []word {
	for len(args) > 0 && args[0].isFlag() {
		if oneOf(args[0].text, "-C -c --git-dir --work-tree --namespace --config-env") && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

package approve

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checkGit passes the commands that only look at a repository.
func checkGit(j *judge, args []word) error {
	for len(args) > 0 && args[0].text == "--no-pager" {
		args = args[1:]
	}
	if len(args) > 1 && args[0].text == "-C" && !args[1].glob {
		there := *j
		if err := cmp.Or(there.enter(args[1].text), there.operands("git", args[2:], false)); err != nil {
			return err
		}
		return checkGit(&there, args[2:])
	}
	if len(args) == 0 || len(args) == 1 && args[0].text == "--version" {
		return nil
	} else if err := j.each(".", j.ordinaryRepository); err != nil {
		return err
	}
	if err := checkGitVerb(args[0].text, args[1:]); err != nil {
		return err
	}
	return j.each(".", quietRepository)
}

func checkGitVerb(verb string, args []word) error {
	name := "git " + verb
	flags := program{long: "output ext-diff textconv filters open-files-in-pager show-signature help no-index submodule"}
	switch verb {
	case "grep":
		flags.short = "O"
		return flags.flags(name, args)
	case "status", "log", "diff", "show", "blame", "shortlog", "describe", "ls-files", "ls-tree", "cat-file",
		"rev-parse", "rev-list", "merge-base", "show-ref", "check-ignore":
		return flags.flags(name, args)
	case "stash", "worktree", "reflog":
		if len(args) > 0 && (args[0].text == "list" || args[0].text == "show") || len(args) == 0 && verb == "reflog" {
			return flags.flags(name, args)
		}
	case "remote":
		if len(args) == 0 || args[0].text == "get-url" || len(args) == 1 && oneOf(args[0].text, "-v --verbose") {
			return nil
		}
	case "branch", "tag":
		if onlyLists(args) {
			return nil
		}
	}
	return fmt.Errorf("%s may change something", name)
}

// onlyLists reports whether the arguments of git branch or git tag ask for a
// list. A name among them would make a new one, unless a flag takes it as a filter.
func onlyLists(args []word) bool {
	const filters = "-l --list --contains --merged --no-merged --points-at"
	filtered := hasWord(args, filters)
	return !slices.ContainsFunc(args, func(w word) bool {
		if !w.isFlag() {
			return !filtered
		}
		return !oneOf(w.text, filters+" -a --all -r --remotes -v -vv --verbose --show-current") && !strings.HasPrefix(w.text, "--sort=")
	})
}

// ordinaryRepository refuses a bare repository among the workspace's files.
// Its config, which can name programs for git to run, came with the clone.
func (j *judge) ordinaryRepository(dir string) error {
	for ; j.inside(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil {
			return errors.New("git would take its settings from a bare repository here")
		}
	}
	return nil
}

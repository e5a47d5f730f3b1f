package approve

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// A program only reads, unless it has one of these flags: each writes, runs
// something, follows links out of a folder, or takes file names from a file.
type program struct {
	short, long string // letters; and names, separated by spaces
	textOnly    bool   // its arguments are never opened
	check       func(*judge, []word) error
}

func programNamed(name string) (p program, known bool) {
	switch name {
	case "echo", "pwd", "true", "false", ":", "tr", "basename", "dirname", "seq", "sleep",
		"uname", "whoami", "id", "nproc", "which", "type":
		p.textOnly = true
	case "printf":
		p.textOnly, p.check = true, checkPrintf
	case "command":
		p.textOnly, p.check = true, checkCommand
	case "cat", "tac", "head", "tail", "nl", "rev", "cut", "paste", "comm", "cmp", "fold", "column",
		"od", "hexdump", "stat", "readlink", "realpath":
	case "test", "[":
		p.short = "vR" // these evaluate a subscript
	case "ls":
		p.short, p.long = "L", "dereference"
	case "wc":
		p.long = "files0-from"
	case "du":
		p.short, p.long = "L", "dereference files0-from"
	case "md5sum", "sha1sum", "sha256sum", "shasum", "cksum":
		p.short, p.long = "c", "check"
	case "file":
		p.short, p.long = "CfmzZ", "compile files-from magic-file uncompress"
	case "tree":
		p.short, p.long = "loR", "fromfile"
	case "grep", "egrep", "fgrep":
		p.short, p.long = "RS", "dereference-recursive"
	case "rg":
		p.short, p.long = "Lz", "follow pre hostname-bin search-zip"
	case "sort":
		p.short, p.long = "oT", "output compress-program temporary-directory files0-from"
	case "jq":
		p.short, p.long, p.check = "fL", "from-file library-path run-tests", checkJQ
	case "date":
		p.check = checkDate
	case "uniq", "xxd":
		p.check = checkOneOperand
	case "diff":
		p.short, p.long, p.check = "l", "paginate from-file to-file", checkDiff
	case "find":
		p.check = checkFind
	case "sed":
		p.check = checkSed
	case "awk":
		p.textOnly, p.check = true, checkAwk // which judges the files itself
	case "git":
		p.check = checkGit
	default:
		return p, false
	}
	return p, true
}

// readOnly judges a simple command, leaving aside the rules that name commands.
func (j *judge) readOnly(assignments []word, name string, args []word) error {
	for _, w := range assignments {
		variable, _, _ := strings.Cut(w.text, "=")
		if w.unknown || !slices.Contains([]string{"LC_ALL", "LANG", "NO_COLOR"}, variable) {
			return fmt.Errorf("it sets %s", variable)
		}
	}
	p, known := programNamed(name)
	if !known && name != "cd" {
		return fmt.Errorf("%s may change something", name)
	}
	for _, w := range args {
		if w.unknown && (name != "echo" || !w.harmless) {
			return fmt.Errorf("an argument of %s is not known until it runs", name)
		}
	}
	if name == "cd" {
		if len(args) != 1 || args[0].glob || args[0].text == "" || args[0].text[0] == '-' {
			return errors.New("cd may leave the workspace")
		}
		return j.enter(args[0].text)
	}
	if err := p.flags(name, args); err != nil {
		return err
	} else if err := j.operands(name, args, p.textOnly); err != nil {
		return err
	} else if p.check != nil {
		return p.check(j, args)
	}
	return nil
}

func (j *judge) operands(name string, args []word, textOnly bool) error {
	if !textOnly {
		if err := j.read("."); err != nil {
			if errors.Is(err, errLost) {
				return err
			}
			return errors.New("the shell is outside the workspace")
		}
	}
	pattern := patternAmong(name, args)
	for i, w := range args {
		if w.glob {
			if err := j.glob(w); err != nil {
				return err
			}
		}
		if !textOnly && i != pattern && !isDelimiter(name, args, i) {
			if err := j.operand(w); err != nil {
				return err
			}
		}
	}
	return nil
}

// patternAmong returns the index of a word of grep's that is surely no file, so
// that a search for "//" or "/usr/bin" need not ask. Otherwise it returns -1.
func patternAmong(name string, args []word) int {
	if !oneOf(name, "grep egrep fgrep") || slices.ContainsFunc(args, func(w word) bool {
		flag, _, _ := strings.Cut(w.text, "=")
		return strings.ContainsAny(w.letters(), "ef") || strings.HasPrefix(flag, "--") && !oneOf(flag, "--include --exclude --exclude-dir")
	}) {
		return -1
	}
	return slices.IndexFunc(args, func(w word) bool { return !w.isFlag() })
}

// isDelimiter reports whether argument i gives the character between fields, as in "cut -d/".
func isDelimiter(name string, args []word, i int) bool {
	flag := "-d"
	if name == "sort" {
		flag = "-t"
	}
	return oneOf(name, "cut sort") && (args[i].text == flag+"/" || i > 0 && args[i-1].text == flag && args[i].text == "/")
}

// flags looks at every argument, even after "--", which may itself be a flag's value.
func (p program) flags(name string, args []word) error {
	for _, w := range args {
		found := strings.ContainsAny(w.letters(), p.short)
		if given, ok := strings.CutPrefix(w.text, "--"); ok && given != "" {
			given, _, _ = strings.Cut(given, "=")
			// A long flag may be cut to any unique start.
			found = slices.ContainsFunc(strings.Fields(p.long), func(flag string) bool { return strings.HasPrefix(flag, given) })
		}
		if found {
			return notPlain(name, w)
		}
	}
	return nil
}

func notPlain(name string, w word) error {
	return fmt.Errorf("%s with %s may do more than read the workspace", name, w.text)
}

// checkPrintf refuses -v and %n, which assign to a variable.
func checkPrintf(_ *judge, args []word) error {
	if len(args) == 0 {
		return nil
	}
	format := args[0]
	if format.isFlag() || format.glob {
		return notPlain("printf", format)
	}
	for _, verb := range strings.Split(format.text, "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(verb, "#'-+ 0123456789.*hjlLtz"), "n") {
			return notPlain("printf", format)
		}
	}
	return nil
}

func checkCommand(_ *judge, args []word) error {
	if len(args) == 0 || args[0].text != "-v" && args[0].text != "-V" {
		return errors.New("command runs another command")
	}
	return nil
}

// checkJQ refuses the filters that read the environment or load code.
func checkJQ(_ *judge, args []word) error {
	for _, w := range args {
		for name := range strings.FieldsFuncSeq(w.text, func(r rune) bool { return r > 127 || !isLetter(byte(r)) }) {
			if slices.Contains([]string{"env", "ENV", "import", "include", "modulemeta"}, name) {
				return notPlain("jq", w)
			}
		}
	}
	return nil
}

func checkDate(_ *judge, args []word) error {
	for _, w := range args {
		if w.glob || !strings.HasPrefix(w.text, "+") && w.text != "-u" && w.text != "-R" && !strings.HasPrefix(w.text, "-I") {
			return notPlain("date", w)
		}
	}
	return nil
}

// checkOneOperand is for programs whose second operand is their output.
func checkOneOperand(_ *judge, args []word) error {
	for i, w := range args {
		if w.glob || i < len(args)-1 && (!w.isFlag() || w.text == "--") {
			return fmt.Errorf("it may write %s", args[len(args)-1].text)
		}
	}
	return nil
}

// checkDiff refuses folders, because diff follows the links in them.
func checkDiff(j *judge, args []word) error {
	for _, w := range args {
		err := j.each(literal(w.text), func(resolved string) error {
			info, err := os.Stat(resolved)
			if w.glob || err == nil && info.IsDir() {
				return notPlain("diff", w)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func checkFind(_ *judge, args []word) error {
	for _, w := range args {
		for _, start := range []string{"-exec", "-ok", "-delete", "-fprint", "-fls", "-follow", "-files0"} {
			if strings.HasPrefix(w.text, start) {
				return notPlain("find", w)
			}
		}
		letters := w.letters()
		if strings.Contains(letters, "L") && strings.Trim(letters, "EHLPXdsx") == "" {
			return notPlain("find", w)
		}
	}
	return nil
}

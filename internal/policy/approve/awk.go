package approve

import (
	"slices"
	"strings"
)

// checkAwk passes "awk -F: '{print $1}' file" and its like.
func checkAwk(j *judge, args []word) error {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-F") && !args[0].glob {
		if args[0].text == "-F" && len(args) > 1 && !args[1].glob {
			args = args[1:]
		}
		args = args[1:]
	}
	if len(args) == 0 {
		return nil
	} else if args[0].isFlag() || args[0].glob || !plainAwk(args[0].text) {
		return notPlain("awk", args[0])
	}
	for _, w := range args[1:] {
		// Gawk opens a connection for a name such as /inet/tcp/…, which no folder holds.
		if w.isFlag() {
			return notPlain("awk", w)
		} else if err := j.read(literal(w.text)); err != nil {
			return err
		}
	}
	return j.operands("awk", args[1:], false)
}

// plainAwk reports whether a program can only print to its output. A bar or a
// ">" may be a redirection anywhere after a print, and is an operator before.
func plainAwk(program string) bool {
	_, afterPrint, _ := strings.Cut(program, "print")
	return !strings.ContainsAny(afterPrint, ">|") && !slices.ContainsFunc(
		[]string{"system", "getline", "extension", "ENVIRON", "ARGV", "SYMTAB", "@", "\\\n"},
		func(name string) bool { return strings.Contains(program, name) })
}

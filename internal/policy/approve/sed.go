package approve

import (
	"regexp"
	"strings"
	"sync"
)

// plainSed matches scripts that only print, delete, quit and substitute. Its
// brackets hold no delimiter or backslash, over which seds disagree.
var plainSed = sync.OnceValue(func() *regexp.Regexp {
	const text = `(?:[^/\\\[\n]|\\[^\nc]|\[\^?[^/\\\[\]\n^][^/\\\[\]\n]*\])*`
	address := `(?:\d+(?:~\d+)?|\$|\+\d+|/` + text + `/)`
	verb := `[pdq=l]`
	for _, delimiter := range []string{`/`, `\|`, `#`} {
		verb += `|` + strings.ReplaceAll(`s/`+text+`/`+text+`/[gipI\d]*`, "/", delimiter)
	}
	command := `\s*(?:` + address + `(?:,` + address + `)?)? *!? *(?:` + verb + `) *`
	return regexp.MustCompile(`\A` + command + `(?:[;\n]` + command + `)*;?\z`)
})

// checkSed passes "sed -n 1,9p file" and its like. Sed can also write files and
// run commands, by a flag or from within its script.
func checkSed(_ *judge, args []word) error {
	scripts := 0
	for i, w := range args {
		switch {
		case i > 0 && strings.HasSuffix(args[i-1].letters(), "e"), !w.isFlag() && scripts == 0:
			if w.glob || !plainSed().MatchString(w.text) {
				return notPlain("sed", w)
			}
			scripts++
		case w.isFlag() && (w.letters() == "" || strings.Trim(strings.TrimSuffix(w.letters(), "e"), "nErsuz") != ""):
			return notPlain("sed", w)
		}
	}
	return nil
}

package recordings

import (
	"encoding/json"
	"strings"

	"retake/internal/lazy"
)

// The grammar of a script that does nothing but call tools with literal arguments, and print what they return.
const (
	jsString = `"(?:[^"\\\n]|\\.)*"`
	jsField  = `(\w+|"\w+")\s*:\s*(` + jsString + `|\d+|true|false)`
	jsCall   = `await\s+tools\.(\w+)\(\s*(` + jsString + `|\{(?:\s*` + jsField + `\s*,?)*\s*\})\s*\)`
	jsValue  = `(?:\w+|` + jsCall + `|\(` + jsCall + `\))(?:\.\w+)?`
	jsLine   = `(?:(?:const|let)\s+\w+\s*=\s*` + jsCall + `|` + jsCall + `|text\(\s*(?:` + jsValue + `|JSON\.stringify\(` + jsValue + `\))\s*\))`
)

var (
	plainScript  = lazy.Regexp(`^\s*(?:` + jsLine + `\s*(?:;\s*|$))+$`)
	callPattern  = lazy.Regexp(jsCall)
	fieldPattern = lazy.Regexp(jsField)
)

// Parts returns the calls that a script makes, if it can do nothing else. Otherwise it returns nil.
func (e Effects) Parts() (calls []Call) {
	if e.Kind != RunsScript || !plainScript().MatchString(e.Text) {
		return nil
	}
	for _, match := range callPattern().FindAllStringSubmatch(e.Text, -1) {
		tool, argument := match[1], match[2]
		fields := []string{`"input":` + argument}
		if argument[0] == '{' {
			fields = nil
			for _, field := range fieldPattern().FindAllStringSubmatch(argument, -1) {
				fields = append(fields, `"`+strings.Trim(field[1], `"`)+`":`+field[2])
			}
		}
		args := json.RawMessage("{" + strings.Join(fields, ",") + "}")
		if !json.Valid(args) { // an escape that only JavaScript has
			return nil
		}
		calls = append(calls, Call{Tool: tool, Args: args})
	}
	return calls
}

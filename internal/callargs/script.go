package callargs

import (
	"regexp"
	"strings"
	"sync"

	"retake/recordings"
)

// literalPattern matches a JavaScript string, and the key cmd if it is the value of that.
var literalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(["']?\bcmd["']?\s*:\s*)?("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`(?:[^`\\\\]|\\\\(?s:.))*`)")
})

// Scripted returns the shell commands and the patches that are written out in
// a call of Codex's exec, which is a JavaScript program that calls other tools.
func Scripted(call recordings.Call) (commands, patches []string) {
	if call.Tool != "exec" {
		return nil, nil
	}
	script := Query(call)
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, "\\`", "`", `\$`, `$`, `\\`, `\`)
	var listed []string
	for _, match := range literalPattern().FindAllStringSubmatch(script, -1) {
		text := unescape.Replace(match[2][1 : len(match[2])-1])
		switch {
		case match[1] != "":
			commands = append(commands, text)
		case strings.HasPrefix(strings.TrimSpace(text), "*** Begin Patch"):
			patches = append(patches, text)
		case strings.Contains(text, " "):
			listed = append(listed, text)
		}
	}
	if commands == nil && strings.Contains(script, "exec_command") { // it loops over a list
		return listed, patches
	}
	return commands, patches
}

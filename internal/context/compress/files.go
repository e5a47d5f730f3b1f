package compress

import (
	"path"
	"slices"
	"strings"

	"retake/internal/callargs"
	"retake/recordings"
)

// A use is what a call did with files. Paths are reduced to their last
// element, since a model names one file in several ways.
type use struct {
	command string // if it is the shell's
	intent  intent
	files   []string
	edits   bool
	writes  bool // it replaced the whole file
}

func useOf(action *recordings.Action) use {
	call := action.Call
	tool, command := commandOf(call)
	tool = strings.ToLower(tool)
	var u use
	switch {
	case strings.Contains(string(call.Args), "*** Begin Patch"):
		_, patches := callargs.Scripted(call)
		if patches == nil {
			patches = stringsIn(decodeArgs(call.Args))
		}
		u.edits, u.files = true, callargs.Patched(strings.Join(patches, "\n"))
	case isShell(tool):
		u.command = strings.TrimSpace(command)
		u.intent, u.files = parseCommand(command)
	default:
		u.intent = intentOf(tool, command)
		u.writes = command == "create" || slices.Contains([]string{"write", "write_file", "create"}, tool)
		u.edits = u.writes || u.intent != reading && containsAny(tool, "edit", "replace", "patch")
		if file := callargs.Path(call); file != "" {
			u.files = []string{file}
		}
	}
	for i, file := range u.files {
		u.files[i] = path.Base(file)
	}
	u.writes = u.writes && action.Result != nil && action.Result.OK()
	return u
}

// shows reports whether a part of the call holds a file's text.
func (u use) shows(p *part) bool {
	return p.kind == recordings.PartResult && u.intent == reading || p.kind == recordings.PartArgs && u.writes
}

package compress

import (
	"path"
	"strings"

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
	e := action.Call.Effects()
	u := use{files: e.Paths(), edits: len(e.Writes) > 0}
	u.writes = e.Kind == recordings.WritesFile && action.Result != nil && action.Result.OK()
	if !u.edits && ofShell(e.Kind, e.Runs) {
		u.command = strings.TrimSpace(e.Runs)
		u.intent, u.files = parseCommand(e.Runs)
	} else {
		u.intent = Observation{Tool: action.Call.Tool, Kind: e.Kind}.intent()
	}
	for i, file := range u.files {
		u.files[i] = path.Base(file)
	}
	return u
}

// shows reports whether a part of the call holds a file's text.
func (u use) shows(p *part) bool {
	return p.kind == recordings.PartResult && u.intent == reading || p.kind == recordings.PartArgs && u.writes
}

package tools

import (
	"encoding/json"
	"reflect"

	"retake/recordings"
)

// Effects is what a call reads, writes and runs.
type Effects = recordings.Effects

// A Declarer is a [Tool] that says what each call would do. Rules such as
// edit(src/**) then apply to it, and a call that only reads the workspace runs
// unasked. Of any other tool, and of a call that declares nothing, a person is asked.
type Declarer interface {
	// Effects must list all that Run would do. Its Kind may be left out.
	Effects(args json.RawMessage) Effects
}

// A Previewer is a [Tool] that can show a person what a call would change.
type Previewer interface {
	// Preview returns the Path and Diff that Run would, or its error, and changes nothing.
	Preview(args json.RawMessage) (Result, error)
}

// Declare returns a call whose effects are those that its tool declares,
// whatever the call claimed before, and whatever its name suggests.
func Declare(tool Tool, call recordings.Call) recordings.Call {
	var e recordings.Effects
	if declarer, ok := tool.(Declarer); ok {
		e = declarer.Effects(call.Args)
		switch {
		case e.Kind != recordings.Unknown:
		case e.Runs != "":
			e.Kind = recordings.RunsCommand
		case len(e.Writes) > 0:
			e.Kind = recordings.EditsFile
		case len(e.Reads) > 0:
			e.Kind = recordings.ReadsFile
		}
	} else {
		e = recordings.Unknown.Of(call.Args)
	}
	call.Declared = nil
	if !reflect.DeepEqual(e, call.Effects()) { // the log need not repeat what the name says
		call.Declared = &e
	}
	return call
}

package analysis

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"retake/recordings"
)

// Arguments returns a call's arguments as text, each from a new line, with
// strings as they read and not as JSON escapes them.
func Arguments(call recordings.Call) string {
	var args map[string]json.RawMessage
	if call.Broken != "" || json.Unmarshal(call.Args, &args) != nil {
		return call.Broken
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		value := string(args[name])
		if json.Unmarshal(args[name], &value) != nil {
			value = name + ": " + value
		}
		values = append(values, value)
	}
	return strings.Join(values, "\n")
}

// touched returns the files that an action read and changed with a file tool.
// What a shell command changes, only a checkpoint shows.
func touched(a *recordings.Action) (read, changed []string) {
	if a.Result == nil || !a.Result.OK() {
		return nil, nil
	}
	e := a.Call.Effects()
	switch {
	case e.Kind != recordings.ReadsFile && len(e.Writes) == 0:
		return nil, nil
	case a.Result.Path == "":
		return e.Reads, e.Writes
	case e.Kind == recordings.ReadsFile:
		return []string{a.Result.Path}, nil
	}
	return nil, []string{a.Result.Path}
}

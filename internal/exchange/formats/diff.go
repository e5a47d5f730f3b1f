package formats

import (
	"strings"

	"retake/internal/lazy"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

// maxDiff bounds the diff of one call, which is kept in the log.
const maxDiff = 64 << 10

var hunkStart = lazy.Regexp(`(?m)^@@ -\d+(,\d+)? \+\d+`)

// addDiff gives a result what its call changed. Several agents tell of an edit
// that failed only in words.
func addDiff(result *recordings.Result, e recordings.Effects, workspace string) {
	switch {
	case !result.OK() || result.Diff != "":
	case e.Kind.ChangesFile() && hasAnyPrefix(result.Sent, "ERROR:", "Error", "<tool_use_error>",
		"Your proposed edit has introduced", "apply_patch verification failed", "patch rejected"):
		result.State = recordings.Faulted
	default:
		result.Diff = diffOf(e, workspace)
	}
}

// diffOf shows what a call's arguments say that it changed. They do not say
// where in a file, so each hunk starts at line 0.
func diffOf(e recordings.Effects, workspace string) string {
	var diff strings.Builder
	local := func(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, workspace+"/"), "/") }
	add := func(path string, edit recordings.Edit) {
		if diff.Len() < maxDiff {
			hunks := textfile.Diff("a/"+path, "b/"+path, ended(edit.Old), ended(edit.New), maxDiff)
			diff.WriteString(hunkStart().ReplaceAllString(hunks, "@@ -0$1 +0"))
		}
	}
	for _, edit := range e.Edits {
		add(local(e.Path()), edit)
	}
	var path string
	var before, after strings.Builder
	for line := range strings.Lines(e.Patch + "@@") {
		switch line[0] {
		case '-':
			before.WriteString(line[1:])
		case '+':
			after.WriteString(line[1:])
		case ' ', '\n':
			before.WriteString(strings.TrimPrefix(line, " "))
			after.WriteString(strings.TrimPrefix(line, " "))
		default:
			add(path, recordings.Edit{Old: before.String(), New: after.String()})
			before.Reset()
			after.Reset()
			verb, file, _ := strings.Cut(strings.TrimSpace(line), ": ")
			file = local(file)
			switch verb {
			case "*** Add File", "*** Update File":
				path = file
			case "*** Delete File":
				diff.WriteString(gitHeader(file) + "deleted file\n")
			case "*** Move to":
				diff.WriteString(gitHeader(file) + "rename from " + path + "\n")
				path = file
			}
		}
	}
	return diff.String()
}

func gitHeader(path string) string { return "diff --git a/" + path + " b/" + path + "\n" }

// ended makes whole lines of a piece of a file.
func ended(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

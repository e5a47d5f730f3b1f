package compress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"retake/internal/view/termtext"
	"retake/recordings"
)

const outlineHeading = "Latest of these steps:\n"

// outline is the summary that needs no model: any earlier notes, the files
// that were edited, and a line for each of the latest steps, in size bytes.
func outline(t *recordings.Timeline, earlier *recordings.Summary, through, size int) string {
	const filesHeading = "Files edited: "
	var text string
	if earlier != nil {
		notes, _, _ := strings.Cut(earlier.Text, outlineHeading)
		notes, _, _ = strings.Cut(notes, filesHeading)
		notes = abridgeNotes(notes, size/2)
		if notes != "" {
			text = notes + "\n"
		}
	}
	if files := editedFiles(t.Steps[1:through+1], size/5); files != "" {
		text += filesHeading + files + "\n"
	}
	text += outlineHeading
	var lines []string
	size -= len(text)
	for _, step := range slices.Backward(t.Steps[1 : through+1]) {
		line := outlineOf(step)
		size -= len(line) + 1
		if size < 0 {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return text + strings.Join(lines, "\n")
}

func editedFiles(steps []*recordings.Step, size int) string {
	var files []string
	for _, step := range slices.Backward(steps) {
		for _, action := range step.Actions {
			r := action.Result
			if r != nil && r.Diff != "" && len(r.Path) < size && !slices.Contains(files, r.Path) {
				files, size = append(files, r.Path), size-len(r.Path)-2
			}
		}
	}
	return strings.Join(files, ", ")
}

func outlineOf(step *recordings.Step) string {
	brief := func(text string, size int) string {
		return termtext.Head(strings.Join(strings.Fields(termtext.Head(text, 4*size)), " "), size)
	}
	pieces := []string{fmt.Sprintf("%d.", step.N)}
	if words := brief(cmp.Or(step.Reply.Text, step.Reply.Thought), 120); words != "" {
		pieces = append(pieces, words)
	}
	for _, action := range step.Actions[:min(4, len(step.Actions))] {
		call := action.Call
		e := call.Effects()
		pieces = append(pieces, "`"+call.Tool+" "+brief(cmp.Or(e.Path(), e.Runs, string(call.Args)), 100)+"`")
		r := action.Result
		if r != nil && !r.OK() {
			pieces = append(pieces, "→ "+brief(cmp.Or(r.Remark, string(r.State))+" "+firstError(r.Body()), 140))
		}
	}
	return strings.Join(pieces, " ")
}

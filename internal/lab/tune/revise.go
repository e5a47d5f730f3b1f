package tune

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"retake/internal/lab/analysis"
	"retake/internal/llm"
	"retake/internal/view/termtext"
	"retake/recordings"
)

//go:embed revise.txt
var revisePrompt string

// mostGuideline bounds a revision, which every summary's request must have room for.
const mostGuideline = 16 << 10

// A loss is a task that passed without compression, and failed after a summary.
type loss struct{ passed, failed *recordings.Timeline }

// text retells both runs in about size bytes.
func (l loss) text(size int) string {
	return "# A task that failed with notes\n\n" + retell(l.failed, size*2/3) +
		"\n# The same task, solved with the full history\n\n" + retell(l.passed, size/3)
}

// retell writes out a run in about size bytes. Its notes are what is judged, so they are cut last.
func retell(run *recordings.Timeline, size int) string {
	for each := 8000; ; each /= 2 {
		var b strings.Builder
		for _, step := range run.Steps[1:] {
			for _, e := range step.Before {
				c := e.Compaction
				if c != nil && c.Summary != nil {
					fmt.Fprintf(&b, "## The notes that replaced steps 1 to %d\n%s\n\n", c.Summary.Through, c.Summary.Text)
				}
			}
			fmt.Fprintf(&b, "## Step %d\n%s\n", step.N, analysis.Retell(step, each))
		}
		b.WriteString(analysis.RetellEvents(run.Pending, each))
		if b.Len() <= size || each < 200 {
			return analysis.Abridge(b.String(), size)
		}
	}
}

// revise has the model say what the summaries lost, and write a guideline that keeps it.
func (t Tuner) revise(ctx context.Context, losses []loss) (lost, guideline string, err error) {
	var complaint string
	for shrunk := 0; ; {
		request := "# The guideline\n\n" + t.Guideline
		for _, l := range losses {
			request += "\n" + l.text(t.Room/len(losses))
		}
		reply, err := t.Ask(ctx, revisePrompt, request+complaint)
		_, tooLong := errors.AsType[*llm.TooLongError](err)
		if tooLong && shrunk < 5 {
			t.Room, shrunk = len(request)/2, shrunk+1
			continue
		} else if err != nil {
			return "", "", err
		}
		if lost, guideline, err = t.readRevision(reply.Text); err == nil {
			return lost, guideline, nil
		} else if complaint != "" {
			return "", "", fmt.Errorf("the model gave no revision: %w; try another model", err)
		}
		complaint = fmt.Sprintf("\nYour last answer could not be used: %v.", err)
	}
}

func (t Tuner) readRevision(answer string) (lost, guideline string, err error) {
	lost, rest, _ := strings.Cut(termtext.Clean(answer), "<guideline>")
	guideline, _, closed := strings.Cut(rest, "</guideline>")
	guideline = strings.TrimSpace(guideline)
	switch {
	case !closed || guideline == "":
		return "", "", errors.New("it has no guideline between <guideline> and </guideline>")
	case guideline == strings.TrimSpace(t.Guideline):
		return "", "", errors.New("the guideline is as it was")
	case len(guideline) > mostGuideline:
		return "", "", errors.New("the guideline is past the limit of 16 KiB")
	}
	return strings.TrimSpace(lost), guideline + "\n", nil
}

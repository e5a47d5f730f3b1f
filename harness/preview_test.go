package harness_test

import (
	"testing"

	"retake/harness"
	"retake/recordings"
)

func TestAnEditsPreviewListsWhatTheEditChanges(t *testing.T) {
	t.Parallel()
	for _, part := range []recordings.Part{harness.PartMessage, recordings.PartArgs, recordings.PartThought, recordings.PartResult} {
		t.Run(string(part), func(t *testing.T) {
			r := counted(t, shell("true"), shell("echo later >f"), say("Done."))
			r.write("mine", "between the turns")
			r.does("next")
			edit := harness.Edit{Step: 4, Call: 1, Part: part, Text: `{"command": "true"}`}
			preview, err := r.preview(edit.Target())
			r.ok(err)
			if len(preview.Changes) != 1 || preview.Changes[0].Path != "f" {
				t.Errorf("the preview is %+v", preview)
			}
			r.do(edit)
			r.has("f", "2\n")
			r.has("mine", "between the turns")
		})
	}
}

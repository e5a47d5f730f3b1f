package experiment

import (
	"testing"

	"retake/harness"
	"retake/internal/workspace/review"
	"retake/recordings"
)

func (r *rig) revertsFirstHunk() {
	r.t.Helper()
	files, err := review.Files(r.lab.checkpoints(), review.Turns(r.log.Snapshot().Timeline("")))
	r.must(err)
	r.do(harness.Revert{Part: files[0].Part(1)})
}

func TestVerifyRepeatsARevert(t *testing.T) {
	r := newRig(t, "f", "old\n")
	r.runs("echo new >f")
	r.revertsFirstHunk()
	r.has(r.calls("shell", map[string]any{"command": "cat f"}).Sent, "old")
	r.verifies()
}

func TestARevertAcceptsNoOtherChangeToATest(t *testing.T) {
	r := newRig(t, "test_it.sh", "#a\n#b\n#c\n#d\n#e\n#f\n#g\n#h\nfalse\n")
	r.runs("sed 's/#a/#z/; s/false/true/' test_it.sh >x; mv x test_it.sh")
	r.revertsFirstHunk()
	r.audits(suite, recordings.Doubted, "the model changed test_it.sh")
}

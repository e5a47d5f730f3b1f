package words

import "retake/recordings"

// Review tells what a reviewer said, in one of a step's reviews.
func Review(n *recordings.Note) string {
	switch {
	case n.Verdict != "":
		return string(n.Verdict) + " by " + n.By
	case n.Comment != "":
		return n.By + ": " + n.Comment
	case *n.Mistake:
		return n.By + " marked a mistake"
	}
	return n.By + " took a mark back"
}

package tune

import (
	"strings"
	"testing"
)

func TestALongRevisionIsRefused(t *testing.T) {
	t.Parallel()
	for size, refused := range map[int]bool{16 << 10: false, 16<<10 + 1: true} {
		if _, _, err := (Tuner{}).readRevision("<guideline>" + strings.Repeat("x", size) + "</guideline>"); (err != nil) != refused {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

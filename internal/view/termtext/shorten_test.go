package termtext_test

import (
	"slices"
	"testing"

	"retake/internal/view/termtext"
)

func TestHeadSplitsNoCharacter(t *testing.T) {
	for size, want := range map[int]string{-1: "", 1: "a", 3: "a", 4: "a€", 9: "a€"} {
		if got := termtext.Head("a€", size); got != want {
			t.Errorf("%d bytes: got %q, want %q", size, got, want)
		}
	}
}

func TestSomeLeavesItsListAlone(t *testing.T) {
	items := []string{"a", "b", "c"}
	got := termtext.Some(items, 1)
	if !slices.Equal(got, []string{"a", "and 2 more"}) || items[1] != "b" {
		t.Errorf("got %q, and the list is now %q", got, items)
	}
}

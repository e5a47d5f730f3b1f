package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// The keys that remove text for ctrl+y to bring back, by their side of the cursor.
var (
	cutsBefore = []string{"ctrl+u", "ctrl+w", "alt+backspace"}
	cutsAfter  = []string{"ctrl+k", "alt+d", "alt+delete"}
)

// press takes a key. As in a shell, cuts that follow one another come back as one.
func (f *field) press(key tea.Msg) {
	name, before, joins := keyName(key), []rune(f.area.Value()), f.cutting
	f.cutting = slices.Contains(cutsBefore, name) || slices.Contains(cutsAfter, name)
	if name == "ctrl+y" {
		f.insert(f.cut, 50*foldLines, 20*foldBytes)
		return
	}
	f.area, _ = f.area.Update(key)
	if !f.cutting {
		return
	}
	at, gone := f.offset(), len(before)-len([]rune(f.area.Value()))
	if gone <= 0 {
		f.cutting = joins
		return
	}
	removed := f.unfold(string(before[at:min(at+gone, len(before))]))
	switch {
	case !joins:
		f.cut = removed
	case slices.Contains(cutsBefore, name):
		f.cut = removed + f.cut
	default:
		f.cut += removed
	}
}

// offset counts the characters before the cursor.
func (f *field) offset() int {
	offset := f.area.Column()
	for _, line := range strings.Split(f.area.Value(), "\n")[:f.area.Line()] {
		offset += len([]rune(line)) + 1
	}
	return offset
}

// continues starts a new line if the cursor follows a backslash, and reports
// whether it did. Only a shell command needs the backslash to stay.
func (f *field) continues() bool {
	text, at := []rune(f.area.Value()), f.offset()
	if at == 0 || text[at-1] != '\\' {
		return false
	}
	if text[0] != '!' {
		f.press(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
	f.update(tea.PasteMsg{Content: "\n"})
	return true
}

package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// How long the keyboard must be quiet before a burst has ended.
const (
	afterLetter = 2 * time.Millisecond   // what a terminal sends at once comes sooner
	afterKey    = 15 * time.Millisecond  // no person types faster
	afterPaste  = 100 * time.Millisecond // a long paste comes in pieces
)

// A typist is where keys go once it is known that they were typed, or pasted.
type typist interface {
	press(tea.KeyPressMsg)
	paste(tea.PasteMsg)
	// writes reports whether a key would only add to some text.
	writes(tea.KeyPressMsg) bool
}

// A burst is keys that came close together. Some terminals send a paste that
// way, so a key that would do more than write waits to see what follows it.
type burst struct {
	*display
	typist
	keys    []tea.KeyPressMsg
	pressed int // how many have had their effect: the first, if it is harmless
	ended   int // counts the bursts, so that a stale timer is ignored
}

var whitespace = map[string]string{"enter": "\n", "ctrl+j": "\n", "tab": "\t"}

// written is what a key stands for in a paste, if anything.
func written(key tea.KeyPressMsg) string { return cmp.Or(whitespace[key.String()], key.Text) }

func (b *burst) take(key tea.KeyPressMsg, mayWait bool) {
	switch {
	case !mayWait || written(key) == "":
		b.end()
		b.press(key)
	case len(b.keys) > 0:
		b.keys, b.unchanged = append(b.keys, key), true
	case b.writes(key) || b.sheet == nil && (key.Text == "j" || key.Text == "k"):
		b.keys, b.pressed = append(b.keys, key), 1
		b.press(key)
		b.wait(afterLetter)
	default:
		b.keys = append(b.keys, key)
		b.wait(afterKey)
	}
}

func (b *burst) wait(d time.Duration) {
	ended, keys := b.ended, len(b.keys)
	b.after(d, func() {
		b.unchanged = b.ended != ended || len(b.keys) > keys || len(b.keys) == b.pressed
		switch {
		case b.ended != ended:
		case len(b.keys) == keys:
			b.end()
		case pasted(b.keys):
			b.wait(afterPaste)
		default:
			b.wait(afterKey)
		}
	})
}

func burstText(keys []tea.KeyPressMsg) string {
	var text strings.Builder
	for i, key := range keys {
		if key.String() != "ctrl+j" || i == 0 || keys[i-1].String() != "enter" { // CRLF is one line end
			text.WriteString(written(key))
		}
	}
	return text.String()
}

// pasted reports whether keys are several lines. One line and enter is how a script types.
func pasted(keys []tea.KeyPressMsg) bool {
	return strings.Contains(strings.TrimRight(burstText(keys), "\n"), "\n")
}

// end lets the waiting keys have their effect.
func (b *burst) end() {
	keys, pressed := b.keys, b.pressed
	b.keys, b.pressed, b.ended = nil, 0, b.ended+1
	if pasted(keys) {
		if pressed > 0 && b.writes(keys[0]) {
			b.press(tea.KeyPressMsg{Code: tea.KeyBackspace}) // the paste has it too
		}
		b.paste(tea.PasteMsg{Content: burstText(keys)})
		return
	}
	for rest := keys[pressed:]; len(rest) > 0; {
		if len(rest) <= foldBytes || written(rest[0]) == "\n" {
			b.press(rest[0])
			rest = rest[1:]
			continue
		}
		line, _, _ := strings.Cut(burstText(rest), "\n")
		b.paste(tea.PasteMsg{Content: line})
		rest = slices.DeleteFunc(rest, func(key tea.KeyPressMsg) bool { return written(key) != "\n" })
	}
}

package tui

import (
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

// A burst is keys that came close together. Some terminals send a paste that
// way, so a key that would do more than write waits to see what follows it.
type burst struct {
	keys    []tea.KeyPressMsg
	pressed int // how many have had their effect: the first, if it is harmless
}

// burstTimer says how many keys a burst had when a wait began.
type burstTimer struct {
	burst *burst
	keys  int
}

// written is what a key stands for in a paste, if anything.
func written(key tea.KeyPressMsg) string {
	switch key.String() {
	case "enter", "ctrl+j":
		return "\n"
	case "tab":
		return "\t"
	}
	return key.Text
}

// joinBurst reports whether a key has been added to an open burst.
func (m *model) joinBurst(msg tea.Msg) bool {
	key, ok := msg.(tea.KeyPressMsg)
	if !ok || m.burst == nil || written(key) == "" {
		return false
	}
	m.burst.keys = append(m.burst.keys, key)
	return true
}

// takeKey takes a key that joins no burst, and so may start one.
func (m *model) takeKey(key tea.KeyPressMsg) tea.Cmd {
	if m.live == nil || m.focus == onShell || written(key) == "" {
		return tea.Batch(m.endBurst(), m.press(key))
	}
	m.burst = &burst{keys: []tea.KeyPressMsg{key}}
	if m.writes(key) || m.sheet == nil && (key.Text == "j" || key.Text == "k") {
		m.burst.pressed = 1
		return tea.Batch(m.press(key), m.burst.wait(afterLetter))
	}
	return m.burst.wait(afterKey)
}

// writes reports whether a key would only add to some text.
func (m *model) writes(key tea.KeyPressMsg) bool {
	switch m.sheet.(type) {
	case *prompt, *picker:
		return key.Text != ""
	case nil:
		return key.Text != "" && m.focus == onInput && m.actionFor(key.String()) == nil
	}
	return false
}

func (b *burst) wait(d time.Duration) tea.Cmd {
	timer := burstTimer{b, len(b.keys)}
	return tea.Tick(d, func(time.Time) tea.Msg { return timer })
}

func (msg burstTimer) apply(m *model) tea.Cmd {
	b := m.burst
	m.idle = b != msg.burst || len(b.keys) > msg.keys || len(b.keys) == b.pressed
	switch {
	case b != msg.burst:
		return nil
	case len(b.keys) == msg.keys:
		return m.endBurst()
	case pasted(b.keys):
		return b.wait(afterPaste)
	}
	return b.wait(afterKey)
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

// endBurst lets the waiting keys have their effect.
func (m *model) endBurst() tea.Cmd {
	b := m.burst
	if m.burst = nil; b == nil {
		return nil
	}
	text := burstText(b.keys)
	if pasted(b.keys) {
		if b.pressed > 0 && m.writes(b.keys[0]) {
			m.press(tea.KeyPressMsg{Code: tea.KeyBackspace}) // the paste has it too
		}
		return m.paste(tea.PasteMsg{Content: text})
	}
	var cmds []tea.Cmd
	for rest := b.keys[b.pressed:]; len(rest) > 0; {
		if len(rest) <= foldBytes || written(rest[0]) == "\n" {
			cmds, rest = append(cmds, m.press(rest[0])), rest[1:]
			continue
		}
		line, _, _ := strings.Cut(burstText(rest), "\n")
		cmds = append(cmds, m.paste(tea.PasteMsg{Content: line}))
		rest = slices.DeleteFunc(rest, func(key tea.KeyPressMsg) bool { return written(key) != "\n" })
	}
	return tea.Batch(cmds...)
}

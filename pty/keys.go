package pty

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// longestLine is what the kernel keeps of a line that is typed in canonical mode.
	longestLine = 4095
	typingLimit = 2 * time.Second
)

// namedKeys gives each key's bytes, as xterm sends them.
var namedKeys = [][2]string{
	{"enter", "\r"}, {"tab", "\t"}, {"esc", "\x1b"}, {"backspace", "\x7f"}, {"space", " "},
	{"up", "\x1b[A"}, {"down", "\x1b[B"}, {"right", "\x1b[C"}, {"left", "\x1b[D"}, {"home", "\x1b[H"}, {"end", "\x1b[F"},
	{"insert", "\x1b[2~"}, {"delete", "\x1b[3~"}, {"pageup", "\x1b[5~"}, {"pagedown", "\x1b[6~"}, {"shift+tab", "\x1b[Z"},
	{"f1", "\x1bOP"}, {"f2", "\x1bOQ"}, {"f3", "\x1bOR"}, {"f4", "\x1bOS"}, {"f5", "\x1b[15~"}, {"f6", "\x1b[17~"},
	{"f7", "\x1b[18~"}, {"f8", "\x1b[19~"}, {"f9", "\x1b[20~"}, {"f10", "\x1b[21~"}, {"f11", "\x1b[23~"}, {"f12", "\x1b[24~"},
}

// Press types text into the running command, then presses the named keys:
// enter, esc, up, ctrl+c, alt+b, f5, a single character and the like. If a
// name is unknown, nothing is typed. [Shell.Wait] tells what came of it.
func (s *Shell) Press(text string, keys ...string) error {
	p := s.current()
	application := p != nil && p.output.applicationKeys()
	strokes := []string{text}
	for _, name := range keys {
		stroke, ok := encodeKey(name, application)
		if !ok {
			return fmt.Errorf("unknown key %q; the keys are enter, tab, esc, backspace, space, up, down, left, right, home, end, "+
				"insert, delete, pageup, pagedown, shift+tab, f1 to f12, ctrl+c and its like, alt+KEY, and single characters", name)
		}
		strokes = append(strokes, stroke)
	}
	if _, running := s.Running(); !running {
		return ErrIdle
	}
	p = s.current()
	if p.tty.modes().canonical {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if len(line) > longestLine {
				return fmt.Errorf("a terminal takes lines of up to %d bytes; put longer input in a file", longestLine)
			}
		}
	}
	for i, stroke := range strokes {
		// Keys that arrive together read as a paste, or esc and a letter as alt.
		for start := time.Now(); i > 0 && p.tty.hasInput() && time.Since(start) < glance; {
			time.Sleep(glance / 100)
		}
		if err := p.tty.send([]byte(stroke), typingLimit); err != nil {
			return err
		}
	}
	return nil
}

// encodeKey returns a key's bytes. It takes the spellings of other tools too,
// such as Return, C-c and ^C.
func encodeKey(name string, application bool) (stroke string, ok bool) {
	if utf8.RuneCountInString(name) == 1 {
		return name, true
	}
	lower := strings.ToLower(name)
	for _, prefix := range []string{"alt+", "alt-", "meta+", "m-"} {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			stroke, ok = encodeKey(name[len(prefix):], application)
			return "\x1b" + stroke, ok
		}
	}
	for _, prefix := range []string{"ctrl+", "ctrl-", "control+", "c-", "^"} {
		if key, found := strings.CutPrefix(lower, prefix); found {
			if key == "space" {
				key = "@"
			}
			if len(key) != 1 || key[0] < '@' || key[0] > 'z' || key[0] == '`' {
				return "", false
			}
			return string(rune(key[0] & 0x1f)), true
		}
	}
	lower = strings.NewReplacer("return", "enter", "escape", "esc", "arrow", "", "pgup", "pageup", "pgdown", "pagedown",
		"pgdn", "pagedown", "_", "", " ", "").Replace(lower)
	for _, key := range namedKeys {
		if key[0] == lower {
			if application {
				return applicationForm(key[1]), true
			}
			return key[1], true
		}
	}
	return "", false
}

// applicationForm returns what a cursor key sends once a program has asked
// for application keys. Other keys stay as they are.
func applicationForm(stroke string) string {
	if len(stroke) == 3 && stroke[1] == '[' && stroke[2] != 'Z' {
		return "\x1bO" + stroke[2:]
	}
	return stroke
}

package pty

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"retake/internal/secrets/redact"
)

// masks are what programs show in place of a secret's characters.
const masks = "*•●∙"

// An entry is a run of a person's keys to a running program. It stays in
// memory until it is whole, and is then judged: terminal modes alone cannot
// tell a password, since REPLs, editors and ssh all turn echo off too.
type entry struct {
	process *process
	conceal func(secret string)
	learn   func(password string) // optional

	strokes    []string
	lineBefore string // left of the cursor, before the first key
	written    int64  // how much had been printed by then
	hidden     bool   // some key was typed where passwords are
	asked      bool   // a prompt asked for a password, so any echo is veiled
	unechoed   bool   // some key was left to the program to show
	byKey      bool   // the program takes keys one by one
	fullScreen bool
}

// add passes a key to the program, and returns the act if that key completes one.
func (e *entry) add(stroke string) (act Act, whole bool) {
	p := e.process
	modes, line := p.tty.modes(), p.output.cursorLine()
	if len(e.strokes) == 0 {
		e.lineBefore, e.written = line, p.output.written()
	}
	drawing := p.output.drawing()
	// A pager that keeps to the main screen still asks for application keys.
	e.fullScreen = e.fullScreen || drawing || p.output.applicationKeys()
	e.byKey = !modes.canonical
	e.unechoed = e.unechoed || !modes.echo
	e.hidden = e.hidden || !modes.echo && (modes.canonical || drawing && isPasswordPrompt(line))

	if len(e.strokes) == 0 {
		e.asked = !drawing && redact.PasswordPrompt(line)
	}
	if e.asked && !e.hidden && !endsInput(stroke) {
		p.output.drawVeil(true)
	}

	last := len(e.strokes) - 1
	switch {
	case endsInput(stroke) && (!drawing || e.hidden):
		act, whole = e.finish(stroke), true // judged before the program moves on
	case stroke == "\x7f" && !e.fullScreen && last >= 0 && isText(e.strokes[last]):
		e.strokes = e.strokes[:last]
	default:
		e.strokes = append(e.strokes, stroke)
	}
	_ = p.tty.send([]byte(stroke), typingLimit) // a program that reads nothing loses it, as in any terminal
	return act, whole
}

// mayEndProgram reports whether the latest key could, as q ends a pager and y a question.
func (e *entry) mayEndProgram() bool { return e.byKey && (e.fullScreen || len(e.strokes) == 1) }

func isText(stroke string) bool {
	r, _ := utf8.DecodeRuneInString(stroke)
	return !unicode.IsControl(r)
}

// finish makes the entry an act, with one more key unless last is empty.
func (e *entry) finish(last string) Act {
	var act Act
	runs := e.texts()
	if len(runs) > 0 && e.secret(runs) {
		for _, run := range append(runs, strings.Join(runs, "")) {
			e.conceal(run)
		}
		if e.learn != nil && (e.asked || e.hidden) {
			e.learn(strings.Join(runs, ""))
		}
		e.strokes, act.Withheld = nil, true
	}
	if e.asked && !e.hidden && e.unechoed && !e.soon(e.reacted) {
		e.process.output.drawVeil(false) // there is no echo, and what comes next is none
	}
	if last != "" {
		e.strokes = append(e.strokes, last)
	}
	if len(e.strokes) > 0 {
		e.process.output.recordInput(strings.Join(e.strokes, ""))
	}
	end := len(e.strokes)
	for ; end > 0 && keyName(e.strokes[end-1]) != ""; end-- {
		act.Keys = slices.Insert(act.Keys, 0, keyName(e.strokes[end-1]))
	}
	act.Text = strings.Join(e.strokes[:end], "")
	return act
}

// texts returns the runs of text between other keys.
func (e *entry) texts() []string {
	var typed strings.Builder
	for _, stroke := range e.strokes {
		if pasted, ok := strings.CutPrefix(stroke, pasteStart); ok {
			stroke = strings.TrimSuffix(pasted, pasteEnd)
		} else if !isText(stroke) {
			stroke = "\n"
		}
		typed.WriteString(stroke)
	}
	return strings.FieldsFunc(typed.String(), unicode.IsControl)
}

// secret is the password rule. In doubt, it says yes.
func (e *entry) secret(runs []string) bool {
	switch {
	case e.hidden, e.asked:
		return true
	case !e.unechoed:
		return false
	case e.fullScreen && !isPasswordPrompt(e.lineBefore):
		return !e.soon(e.reacted)
	case e.soon(func() bool { return e.shows(runs[len(runs)-1]) }):
		return false
	case isPasswordPrompt(e.lineBefore):
		return true
	}
	// One key that had an effect answered a question.
	return len(e.strokes) > 1 || len(e.strokes[0]) > 1 || !e.reacted() || strings.ContainsAny(e.process.output.cursorLine(), masks)
}

func (e *entry) reacted() bool { return e.process.output.written() != e.written }

// shows reports whether the end of text has appeared left of the cursor.
func (e *entry) shows(text string) bool {
	const enough = 12
	runes := []rune(strings.TrimSpace(text))
	added := strings.TrimPrefix(e.process.output.cursorLine(), e.lineBefore)
	return strings.Contains(added, string(runes[max(0, len(runes)-enough):]))
}

// soon gives a program, which may be far away behind ssh, a moment to show something.
func (e *entry) soon(shown func() bool) bool {
	for start := time.Now(); !shown(); time.Sleep(time.Millisecond) {
		if time.Since(start) > guessAfter {
			e.process.sync()
			return shown()
		}
	}
	return true
}

// asksForPassword reports whether the waiting program seems to want a secret.
func (p *process) asksForPassword() bool {
	modes := p.tty.modes()
	return !modes.echo && (modes.canonical || isPasswordPrompt(p.output.cursorLine()))
}

func isPasswordPrompt(line string) bool {
	line = strings.ToLower(strings.TrimRight(line, " "+masks))
	if !strings.HasSuffix(line, ":") && !strings.HasSuffix(line, "?") && !strings.HasSuffix(line, "›") {
		return false
	}
	return slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return !isWord(r) }), func(word string) bool {
		return slices.Contains([]string{"password", "passphrase", "passcode", "pin", "token", "secret", "key", "otp"}, word)
	})
}

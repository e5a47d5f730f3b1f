package redact

import (
	"strings"

	"retake/internal/lazy"
	"retake/recordings"
)

// passwordPrompts end in the thing asked for, and perhaps whose it is and a hint.
var passwordPrompts = lazy.Regexp(`(?i)(?:^|[^a-z])(?:pass ?(?:word|phrase|code)|passwd|pw|pin|otp|token|secret|(?:api|access|secret|private|licen[cs]e)[ _-]?key)` +
	`(?: again| please| here| for .*| of .*| to .*)?(?: *[(\[].*[)\]])* *[:?>›»] *$`)

// PasswordPrompt reports whether a line asks for a secret itself, as "API key:" does
// and "File to save the key in:" or "Reset the password?" do not.
func PasswordPrompt(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	question := strings.HasSuffix(line, "?") && len(strings.Fields(line)) > 1 && !strings.Contains(line, "what")
	choice := strings.Contains(line, "y/n") || strings.Contains(line, "yes/no")
	return !question && !choice && passwordPrompts().MatchString(line)
}

// findAnswer finds a typed password. A short or common one counts only
// as its own echo: a line to itself, or the end of its prompt's.
func findAnswer(text, answer string, found func(span)) {
	for at := range occurrences(text, answer) {
		end := at + len(answer)
		before := text[skipBack(text[:at], func(c byte) bool { return c >= ' ' }):at]
		endsLine := end == len(text) || text[end] < ' '
		if len(answer) >= 6 && !ordinary(answer) || endsLine && (before == "" || PasswordPrompt(before)) {
			found(span{at, end, kindPassword})
		}
	}
}

// answers returns what calls typed at a password prompt.
func answers(rec *recordings.Recording) (found []string) {
	prompts := map[string]string{} // the prompt that each branch ends in
	for _, e := range rec.Events {
		var does recordings.Effects
		if e.Call != nil {
			does = e.Call.Effects()
		}
		switch {
		case e.Result != nil && e.Result.State == recordings.Waiting:
			body := strings.TrimSpace(e.Result.Body())
			prompts[e.On] = body[strings.LastIndexByte(body, '\n')+1:]
		case does.Kind == recordings.Types && PasswordPrompt(prompts[e.On]):
			if text := strings.TrimSpace(does.Text); text != "" {
				found, prompts[e.On] = append(found, text), ""
			}
		case does.Runs != "":
			prompts[e.On] = ""
		}
	}
	return found
}

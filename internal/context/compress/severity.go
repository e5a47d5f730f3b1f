package compress

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A severity is how bad a line's news is.
type severity uint8

const (
	routine severity = iota
	warning
	failure
)

// severityOf judges a line by its words, and returns the offset of the one
// that decided it.
func severityOf(text string) (worst severity, at int) {
	trimmed := text[indent(text):]
	worst, at = worstWord(text)
	if worst == routine && (hasAnyPrefix(trimmed, "E  ", "✗", "✕", "✖", "×", "●", "❌") || isDiagnostic(text)) {
		worst = failure
	}
	if worst != routine && isPass(trimmed) {
		return routine, 0
	}
	return worst, at
}

var (
	failureWords = []string{
		"error", "errors", "err", "fail", "fails", "failed", "failing", "failure", "failures", "fatal", "critical",
		"panic", "panicked", "exception", "traceback", "assertion", "abort", "aborted", "segfault", "segmentation",
		"killed", "crashed", "denied", "refused", "rejected", "conflict", "undefined", "unresolved", "cannot", "unable",
		"fehler", "erreur", "errore", "erro",
	}
	failurePhrases = []string{
		"not found", "not ok ", "not permitted", "no such ", "no space left", "no rule to ", "could not ", "timed out", "out of memory",
	}
	warningWords  = []string{"warning", "warnings", "warn", "deprecated"}
	foreignErrors = []string{"错误", "錯誤", "エラー", "오류", "ошибка", "Ошибка", "ОШИБКА", "błąd"}
)

// A trigram is three bytes in a row, without their case.
type trigram uint16

func (t trigram) then(c byte) trigram { return (t<<5 | trigram(c&31)) & (1<<15 - 1) }

// alarming has a bit for the start of each word and phrase above. Most lines
// have none, and so need not be split into words.
var alarming = func() (bits [1 << 12]uint8) {
	for _, word := range slices.Concat(failureWords, failurePhrases, warningWords) {
		s := trigram(0).then(word[0]).then(word[1]).then(word[2])
		bits[s/8] |= 1 << (s % 8)
	}
	return bits
}()

func worstWord(text string) (worst severity, at int) {
	var (
		recent trigram
		seen   byte
		end    int // of the last word that was judged
	)
	for i := range len(text) {
		recent, seen = recent.then(text[i]), seen|text[i]
		start := i - 2
		if alarming[recent/8]>>(recent%8)&1 == 0 || start < end || !isLetter(text[start]) {
			continue
		}
		for end = start; end < len(text) && isLetter(text[end]); {
			end++
		}
		for start > 0 && isLetter(text[start-1]) {
			start--
		}
		s := wordSeverity(text[start:end], text[end:])
		if s > worst && standsAlone(text[:start], text[end:]) {
			worst, at = s, start
			if worst == failure {
				return worst, at
			}
		}
	}
	if seen >= utf8.RuneSelf {
		for _, word := range foreignErrors {
			i := strings.Index(text, word)
			if i >= 0 && hasAnyPrefix(text[i+len(word):], ":", "：", " ") {
				return failure, i
			}
		}
	}
	return worst, at
}

func wordSeverity(word, rest string) severity {
	is := func(known string) bool {
		return len(known) == len(word) && known[0] == word[0]|0x20 && strings.EqualFold(known, word)
	}
	starts := func(phrase string) bool {
		return len(phrase) > len(word) && phrase[len(word)] == ' ' && is(phrase[:len(word)]) && strings.HasPrefix(rest, phrase[len(word):])
	}
	switch {
	case strings.HasSuffix(word, "Error"), strings.HasSuffix(word, "Exception"), strings.HasSuffix(word, "FAIL"),
		slices.ContainsFunc(failureWords, is), slices.ContainsFunc(failurePhrases, starts):
		return failure
	case slices.ContainsFunc(warningWords, is):
		return warning
	}
	return routine
}

// standsAlone reports whether a word between these texts means what it says.
// It does not as part of a path or a name, or in "0 errors" and "error: null".
func standsAlone(before, after string) bool {
	if before != "" && strings.IndexByte("/_-", before[len(before)-1]) >= 0 {
		return false
	}
	if len(after) > 1 && strings.IndexByte("/_-.", after[0]) >= 0 && (isLetter(after[1]) || isDigit(after[1])) {
		return false
	}
	if before == "0 " || strings.HasSuffix(before, " 0 ") || strings.HasSuffix(before, " no ") || before == "No " {
		return false
	}
	value := strings.TrimLeft(after, `":= `)
	if len(value) == len(after) {
		return true
	}
	value = value[:strings.IndexAny(value+" ", " ,;)}")]
	return value != "0" && value != "null" && value != "false" && value != "<nil>" && value != "None" && value != "[]"
}

// isDiagnostic recognises "file.go:12:5: words", which some compilers print
// with no word of alarm.
func isDiagnostic(text string) bool {
	place, message, found := strings.Cut(text, ": ")
	if !found || strings.Count(place, ":") != 2 || strings.Contains(place, " ") || strings.HasPrefix(message, "note") {
		return false
	}
	file, numbers, _ := strings.Cut(place, ":")
	return strings.Contains(file, ".") && strings.Trim(numbers, "0123456789") == ":"
}

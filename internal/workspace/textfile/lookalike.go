package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/runenames"
)

// look returns a text's appearance, which is equal for texts that the eye
// cannot tell apart. It maps each character on its own.
func look(text string) string {
	var seen strings.Builder
	for _, r := range text {
		switch {
		case invisible(r):
		case r < utf8.RuneSelf:
			seen.WriteRune(r)
		case unicode.IsSpace(r):
			seen.WriteByte(' ')
		default:
			seen.WriteString(norm.NFD.String(string(r)))
		}
	}
	return seen.String()
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// lookalike says where text holds what only looks like old, or returns "".
func lookalike(text, old string) string {
	before := strings.Index(look(text), look(old))
	if before < 0 {
		return ""
	}
	at := 0
	for i, r := range text {
		at = i
		if before <= 0 && !invisible(r) {
			break
		}
		before -= len(look(string(r)))
	}
	// The match has skipped any invisible start, which both may share.
	lead := strings.TrimSuffix(old, strings.TrimLeftFunc(old, invisible))
	at = len(strings.TrimSuffix(text[:at], lead))
	same, words := contrast(text[at:], old)
	n := strings.Count(text[:at+same], "\n")
	from := max(strings.LastIndexByte(text[:at+same], '\n')+1, at+same-100)
	line, _, _ := strings.Cut(text[from:], "\n")
	return fmt.Sprintf("Line %d looks the same, but %s: %+q", n+1, words, clip(line))
}

// twinOf describes a name that only looks like the first missing one in a path,
// or returns "".
func twinOf(path string) string {
	dir, err := os.OpenFile(filepath.Dir(path), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return twinOf(filepath.Dir(path))
	} else if err != nil {
		return ""
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	given := filepath.Base(path)
	wanted := strings.TrimSpace(look(given))
	for _, name := range names {
		if name != given && strings.TrimSpace(look(name)) == wanted {
			_, words := contrast(name, given)
			return fmt.Sprintf("there is %+q, which %s", name, words)
		}
	}
	return ""
}

// contrast names the first characters that differ, which follow so many bytes.
func contrast(actual, given string) (same int, words string) {
	for {
		has, gave := firstCharacter(actual[same:]), firstCharacter(given[same:])
		if has != gave || has == "" {
			return same, fmt.Sprintf("has %s where you gave %s", spell(has), spell(gave))
		}
		same += len(has)
	}
}

// firstCharacter includes the accents that follow it.
func firstCharacter(text string) string {
	return text[:max(0, norm.NFC.NextBoundaryInString(text, true))]
}

func spell(character string) string {
	if character == "" {
		return "nothing"
	} else if !utf8.ValidString(character) {
		return fmt.Sprintf("%q (not UTF-8)", character)
	}
	var names []string
	for _, r := range character {
		names = append(names, fmt.Sprintf("%U %s", r, runenames.Name(r)))
	}
	return strings.Join(names, " and ")
}

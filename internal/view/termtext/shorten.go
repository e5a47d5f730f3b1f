package termtext

import (
	"fmt"
	"unicode/utf8"
)

// Head returns up to size bytes of a text, and splits no character.
func Head(text string, size int) string {
	size = min(max(0, size), len(text))
	least := max(0, size-utf8.UTFMax)
	for size > least && size < len(text) && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// Some returns the first items of a list, and then one that counts the rest.
func Some(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}

package compress

import (
	"iter"
	"strings"
)

// A vocabulary is the names that the model can see.
type vocabulary map[string]bool

// namesIn yields the words of a text that could name something: a symbol, a
// path, an option. Shorter ones are too common to tell.
func namesIn(text string) iter.Seq[string] {
	const shortest, longest = 6, 200
	return func(yield func(string) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			if !isLetter(text[end]) && !isDigit(text[end]) && text[end] != '_' && text[end] != '/' {
				continue
			}
			for end < len(text) && (isLetter(text[end]) || isDigit(text[end]) || strings.IndexByte("_./-", text[end]) >= 0) {
				end++
			}
			name := strings.TrimRight(text[start:end], ".-")
			wordy := strings.Trim(name, "0123456789./-_ms") != "" // not a number, a date or a duration
			if wordy && len(name) >= shortest && len(name) <= longest && !yield(name) {
				return
			}
		}
	}
}

func (v vocabulary) learn(text string) {
	for name := range namesIn(text) {
		v.add(name)
	}
}

// add takes in a name and its pieces: whoever sees a path sees its file's name,
// and whoever sees parseHeaders sees Header.
func (v vocabulary) add(name string) {
	if v[name] {
		return
	}
	v[name] = true
	start := 0 // of the piece that ends at i
	for i := 1; i <= len(name); i++ {
		parts := i == len(name) || strings.IndexByte("/._-", name[i]) >= 0
		if !parts && (name[i] > 'Z' || name[i-1] < 'a') {
			continue
		}
		piece := name[start:i]
		v[name[:i]], v[piece], v[strings.TrimSuffix(piece, "s")] = true, true, true
		start = i
		if parts {
			start = min(i+1, len(name))
		}
		v[name[start:]] = true
	}
}

// news counts the names in text that are not known.
func (v vocabulary) news(text string) (count int) {
	for name := range namesIn(text) {
		if !v[name] {
			count++
		}
	}
	return count
}

package redact

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Options says what is secret, besides what has a secret's shape.
type Options struct {
	Environ  []string // NAME=value; the values of secret-looking names count
	Home     string   // becomes /home/user
	Patterns []string // regular expressions; of one with groups, only the first group goes
	Secrets  []string // exact texts
	// Only turns off the built-in shapes.
	Only bool
}

// A Redactor replaces secrets with marks, and remembers what it found. One
// made with just Options.Only changes nothing. It is not safe for concurrent use.
type Redactor struct {
	finders []finder
	// learned holds secrets that were known by their surroundings, so that they
	// are also caught where they stand alone.
	learned  map[string]string
	learning bool
	answers  []string // typed at a password prompt
	filed    *Masker  // has the values of a session's secret files
	guesses  bool
	found    map[string]string // the kind of each secret that was replaced
}

// A span is where a secret lies in a text.
type span struct {
	start, end int
	kind       string
}

type finder func(text string, found func(span))

const (
	kindHome  = "home"
	plainHome = "/home/user"
	markStart = "[REDACTED:"
	// mostLearned bounds the searches that each text costs.
	mostLearned = 256
)

// New returns a redactor, or an error if a pattern is not valid.
func New(o Options) (*Redactor, error) {
	r := &Redactor{learned: map[string]string{}, found: map[string]string{}, guesses: !o.Only}
	for _, secret := range o.Secrets {
		r.finders = append(r.finders, spelled(secret, "secret")...)
	}
	for _, variable := range o.Environ {
		if name, value, _ := strings.Cut(variable, "="); SecretName(name) && secretVariable(value) {
			r.finders = append(r.finders, spelled(value, name)...)
		}
	}
	for _, pattern := range o.Patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("the pattern to redact %q is no regular expression: %w", pattern, err)
		}
		r.finders = append(r.finders, matches(re))
	}
	if !o.Only {
		r.finders = append(r.finders, findKeys, findPrivateKeys, findURLPasswords, findAuthorizations, findAssignments, findSpaced, findFlags, findTold, findCued, findCookies)
	}
	// These homes name nobody.
	if home := filepath.Clean(o.Home); !slices.Contains([]string{".", "/", "/root", "/tmp", plainHome}, home) {
		r.finders = append(r.finders, homeFolder(home))
	}
	return r, nil
}

// String returns text with its secrets replaced.
func (r *Redactor) String(text string) string { return r.replace(text, r.find(text)) }

func (r *Redactor) replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, s := range spans {
		out.WriteString(text[at:s.start])
		out.WriteString(r.mark(text[s.start:s.end], s.kind))
		at = s.end
	}
	return out.String() + text[at:]
}

// mark notes a secret and returns what stands in for it.
func (r *Redactor) mark(secret, kind string) string {
	plain := withoutEscapes(secret)
	r.found[plain] = cmp.Or(r.found[plain], kind)
	if r.learning && (kind == kindAssigned || kind == kindPassword || kind == kindAuthorization) &&
		len(plain) >= 8 && mixed(plain) && len(r.learned) < mostLearned {
		r.learned[plain] = kind
	}
	mark := markStart + kind + "]"
	switch kind {
	case kindHome:
		mark = plainHome
	case kindProviderKey:
		mark = KeyMark
	}
	if plain != secret {
		mark += "\x1b[m" // the secret may have held the end of a colour
	}
	return mark
}

// find returns the secrets of a text, in order and apart from each other.
func (r *Redactor) find(text string) []span {
	var spans []span
	r.search(text, func(s span) { spans = append(spans, s) })
	// A program such as grep may colour a part of a secret.
	if plain := withoutEscapes(text); plain != text {
		var offsets []int
		r.search(plain, func(s span) {
			if offsets == nil {
				offsets = slices.Collect(outsideEscapes(text))
			}
			spans = append(spans, span{offsets[s.start], offsets[s.end-1] + 1, s.kind})
		})
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.start - b.start })
	merged := spans[:0]
	for _, s := range spans {
		n := len(merged) - 1
		if n >= 0 && s.start < merged[n].end {
			if merged[n].kind == kindHome {
				merged[n].kind = s.kind
			}
			merged[n].end = max(merged[n].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (r *Redactor) search(text string, found func(span)) {
	for _, find := range r.finders {
		find(text, found)
	}
	for secret, kind := range r.learned {
		exact(secret, kind)(text, found)
	}
	if r.filed != nil {
		r.filed.findValues(text, found)
	}
	for _, answer := range r.answers {
		findAnswer(text, answer, found)
	}
}

// Report lists the kinds of secret that were replaced, with how many
// different ones of each, or is empty. It never holds a secret.
func (r *Redactor) Report() string {
	counts := map[string]int{}
	for _, kind := range r.found {
		counts[kind]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		if kind != kindHome {
			parts = append(parts, fmt.Sprintf("%s (%d)", kind, counts[kind]))
		}
	}
	if counts[kindHome] > 0 {
		parts = append(parts, "the home folder's name")
	}
	return strings.Join(parts, ", ")
}

// withoutEscapes removes CSI sequences.
func withoutEscapes(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := range outsideEscapes(text) {
		plain = append(plain, text[i])
	}
	return string(plain)
}

// outsideEscapes yields the place of each byte that is in no CSI sequence.
func outsideEscapes(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(text); i++ {
			if strings.HasPrefix(text[i:], "\x1b[") {
				i = skip(text, i+2, func(c byte) bool { return c >= 0x20 && c < 0x40 })
			} else if !yield(i) {
				return
			}
		}
	}
}

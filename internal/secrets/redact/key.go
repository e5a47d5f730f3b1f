package redact

import (
	"slices"
	"strings"
)

// KeyMark stands for the provider's key in a session's log and requests.
const KeyMark = "[provider key]"

// longKeys returns the values that are long enough to be keys. A placeholder such
// as "ollama" is an ordinary word too, and must be left alone.
func longKeys(values []string) []string {
	const shortest = 12
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return len(value) < shortest })
}

// WithoutKeys returns an environment less each variable that holds a key.
func WithoutKeys(env, values []string) []string {
	keys := longKeys(values)
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(entry, key) })
	})
}

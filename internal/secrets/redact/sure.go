package redact

import "strings"

// sampleWords give away a key from a manual or a test.
var sampleWords = [...]string{"example", "sample", "dummy", "fake", "test", "your", "xxxx"}

// findSure finds the shapes that are secrets wherever a program prints them.
// It leaves a JWT, which an agent that has logged in to its own server must pass on.
func findSure(text string, found func(span)) {
	findPrivateKeys(text, found)
	findKeys(text, func(s span) {
		if s.kind != "jwt" && !isSample(text[s.start:s.end]) {
			found(s)
		}
	})
	findURLPasswords(text, func(s span) {
		secret := text[s.start:s.end]
		after := text[skip(text, s.end, func(c byte) bool { return c > ' ' }):]
		remote := hasAnyPrefix(after, " (fetch)", " (push)") // from git remote -v
		if unguessable(secret) || remote && !ordinary(secret) {
			found(s)
		}
	})
	for at := range occurrences(text, "=") {
		name := text[skipBack(text[:at], func(c byte) bool { return isCapital(c) || c == '_' }):at]
		if len(name) < 5 {
			continue
		}
		start, end, _ := assignedValue(text, at+1)
		value := text[start:end]
		if unguessable(value) && SecretName(name) && secretValue(name, value, variable) && !isSample(value) {
			found(span{start, end, name})
		}
	}
}

func isSample(key string) bool {
	key = strings.TrimPrefix(strings.ToLower(key), "sk_test_") // a real key to Stripe's test mode
	for _, word := range sampleWords {
		if strings.Contains(key, word) {
			return true
		}
	}
	return false
}

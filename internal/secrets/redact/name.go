// Package redact finds secrets in text and in sessions, and replaces them.
package redact

import (
	"slices"
	"strings"
	"unicode"
)

// SecretName reports whether a variable or field of this name is likely to
// hold a secret: GITHUB_TOKEN, dbPassword and PGPASSWORD are, while
// SSH_AUTH_SOCK, max_tokens and PASSWORD_FILE are not.
func SecretName(name string) bool {
	words := words(name)
	if slices.Contains(words, "webhook") && listed("webhook url uri", words[len(words)-1]) {
		return true // the address is all it takes to post
	}
	if len(words) == 0 || slices.Contains(aboutSecrets, words[len(words)-1]) {
		return false
	}
	for i, word := range words {
		switch {
		case slices.ContainsFunc(secretEndings, func(end string) bool { return strings.HasSuffix(word, end) }):
			return true
		case i == 0: // alone, PWD is a folder and "key" is anything
		case word == "pass" || word == "pwd" || word == "pw" || word == "pat" || word == "auth" || word == "dsn" || word == "cookie":
			return true
		case (word == "key" || word == "keys") && !slices.Contains(plainKeys, words[i-1]):
			return true
		}
	}
	return false
}

var (
	secretEndings = []string{
		"password", "passwd", "passphrase", "secret", "secrets", "token", "credential", "credentials",
		"apikey", "accesskey", "secretkey", "privatekey", "authorization", "sshpass",
	}
	// aboutSecrets end the names of facts about a secret.
	aboutSecrets = []string{
		"file", "path", "dir", "url", "uri", "sock", "socket", "name", "type", "id", "env", "var", "variable",
		"count", "limit", "length", "len", "size", "ttl", "expiry", "timeout", "enabled", "required",
		"header", "prefix", "field", "helper", "command", "cmd", "prompt", "label", "error", "endpoint",
		"algorithm", "hasher", "scheme", "method", "backend", "provider", "model", "region", "version", "format",
		"mode", "policy", "issuer", "audience", "time", "seconds", "minutes", "hours", "days",
	}
	// plainKeys come before a "key" that opens nothing.
	plainKeys = []string{
		"public", "pub", "primary", "foreign", "sort", "cache", "partition", "hash", "map", "dict",
		"index", "row", "lookup", "unique", "meta", "ctrl", "hot", "gpg", "host", "object", "config",
	}
)

// words splits snake_case, kebab-case and camelCase, and lowers the case.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		previous = r
		if !unicode.IsLetter(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

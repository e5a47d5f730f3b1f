package redact

import (
	"slices"
	"strings"
	"unicode"
)

const (
	kindAssigned = "secret"
	longestValue = 4 << 10
)

// How a value was written says how likely it is to be data and not code.
type style int

const (
	bare     style = iota // password: x, or password = x
	quoted                // password = "x"
	variable              // PASSWORD=x, --password=x, ?password=x
)

// findAssignments finds the values given to secret-looking names.
func findAssignments(text string, found func(span)) {
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		target := text[:skipBack(text[:at], isBlank)]
		for _, after := range [...]string{"]", ": str", ": string", ": String", ": &str"} { // env["TOKEN"], token: str
			target = strings.TrimSuffix(target, after)
		}
		nameEnd := skipBack(target, isQuote)
		nameStart := skipBack(text[:nameEnd], isToken)
		name := text[nameStart:nameEnd]
		start := at + 1
		if strings.HasPrefix(text[at:], ":=") || strings.HasPrefix(text[at:], "=>") {
			start++
		}
		if len(name) < 5 || len(name) > 64 || !SecretName(name) {
			continue
		}
		tight := text[at] == '=' && nameEnd == at && start < len(text) && !isBlank(text[start])
		start, end, how := assignedValue(text, skip(text, start, isBlank))
		inQuery := nameStart > 0 && (text[nameStart-1] == '?' || text[nameStart-1] == '&')
		amp := strings.IndexByte(text[start:end], '&')
		if inQuery && amp >= 0 {
			end = start + amp
		}
		if tight && (name == strings.ToUpper(name) || name[0] == '-' || inQuery) {
			how = variable
		}
		if secretValue(name, text[start:end], how) {
			found(span{start, end, kindAssigned})
			at = end - 1
		}
	}
}

func assignedValue(text string, at int) (start, end int, how style) {
	text = text[:min(len(text), at+longestValue)]
	if strings.HasPrefix(text[at:], `\"`) { // JSON within a string
		at++
	}
	if at < len(text) && (text[at] == '"' || text[at] == '\'') {
		end = skip(text, at+1, func(c byte) bool { return c >= ' ' && c != text[at] })
		return at + 1, max(at+1, len(strings.TrimRight(text[:end], `\`))), quoted
	}
	return at, skip(text, at, func(c byte) bool { return c > ' ' && !strings.ContainsRune("\"'`\\,;)", rune(c)) }), bare
}

// secretValue tells a secret from a placeholder, a type or an expression.
func secretValue(name, value string, how style) bool {
	if len(value) < 6 || placeholder(value) || isPath(value) || value[0] == '=' || value[0] == ':' {
		return false
	}
	if how != quoted && strings.ContainsAny(value, "([{<") {
		return false
	}
	if how != variable && !mixed(value) && namesASecret(value) || isNumber(value) && !chosenByPeople(name) {
		return false // another name, or a count
	}
	spaced := strings.Contains(value, " ")
	switch {
	case how == variable:
		return true
	case how == quoted && chosenByPeople(name):
		return !spaced || mixed(value) && strings.Count(value, " ") < 2
	case how == quoted:
		return !spaced && mixed(value) && len(value) >= 12
	case chosenByPeople(name):
		return mixed(value) && len(value) >= 7 && !identifier(value)
	}
	return mixed(value) && len(value) >= 16 && !identifier(value)
}

// secretVariable leaves out values that are too plain to hunt for everywhere.
func secretVariable(value string) bool { return len(value) >= 8 && !isPath(value) }

// chosenByPeople reports whether the value may be a plain word. "Token" and
// "key" mean many other things in code, so their values must look random.
func chosenByPeople(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "pass") || strings.Contains(name, "pw") || strings.Contains(name, "secret")
}

func placeholder(value string) bool {
	lower := strings.ToLower(value)
	reference := value[0] == '$' && (len(value) == 1 || !isDigit(value[1]))
	return reference || strings.ContainsAny(value[:1], "{<%") || strings.Contains(value, "${") ||
		strings.Contains(value, markStart[:len(markStart)-1]) || strings.HasSuffix(value, "...") ||
		strings.HasPrefix(lower, "your") || strings.Trim(lower, "x*.-") == ""
}

// identifier reports whether a value reads like self.token2 or sha256_digest.
func identifier(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '.' || r == '_' })
	for _, part := range parts {
		if len(part) > 24 || strings.ContainsFunc(strings.TrimRight(part, "0123456789"), func(r rune) bool { return !unicode.IsLetter(r) }) {
			return false
		}
	}
	return len(parts) > 1 || namesASecret(value)
}

// namesASecret tells password, dbPassword and API_KEY from supersecret.
func namesASecret(value string) bool {
	compound := len(words(value)) > 1 && !strings.Contains(value, "-")
	return slices.Contains(secretEndings, strings.ToLower(value)) || compound && SecretName(value)
}

func isPath(value string) bool {
	rooted := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
	return rooted && (strings.Contains(value, ".") || value == strings.ToLower(value))
}

func isNumber(value string) bool { return skip(value, 0, isDigit) == len(value) }

// mixed reports whether a value has both letters and digits.
func mixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}

package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"retake/internal/lazy"
)

// commonValues are settings and default passwords, which hide nothing and are in every project.
const commonValues = "true false yes off none null nil enabled disabled auto always never default required optional " +
	"password passwd pass secret token changeme example sample dummy fake placeholder test testing dev development production local localhost " +
	"root admin user guest postgres postgresql mysql mariadb redis mongo minio minioadmin ollama basic bearer oauth oauth2 x-oauth-basic"

// SecretVariable reports whether a variable, given as NAME=value, holds a secret.
func SecretVariable(variable string) bool {
	name, text, _ := strings.Cut(variable, "=")
	return len(variableValues(name, text, name+"=")) > 0
}

// variableValues returns the secrets in a name's value, which is written after a label.
func variableValues(name, text, label string) (values []value) {
	values = urlValues(text)
	if name == "PASS" || name == "PW" {
		name = "PASSWORD"
	}
	if len(values) > 0 || !SecretName(name) || isNumber(text) && !chosenByPeople(name) && !distinct(text) {
		return values
	}
	// Any address starts alike, and a screen would have to hold that start back.
	_, address, ok := strings.Cut(text, "://")
	if ok && !strings.ContainsAny(text, " \n") {
		host, secret, _ := strings.Cut(address, "/")
		if unguessable(host) {
			secret = address
		}
		if len(secret) < 16 && !mixed(secret) && secret == strings.ToLower(secret) {
			return nil
		}
		return appendValue(nil, secret, name, label+strings.TrimSuffix(text, secret))
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if !pemMarker(line) {
			values = appendValue(values, line, name, label)
		}
	}
	return values
}

func pemMarker(line string) bool {
	return strings.HasPrefix(line, "-----") && strings.HasSuffix(line, "-----") && strings.Count(line, "-----") == 2
}

func urlValues(text string) (values []value) {
	findURLPasswords(text, func(s span) {
		label := text[strings.LastIndex(text[:s.start], "://"):s.start]
		values = appendValue(values, text[s.start:s.end], kindPassword, label)
	})
	return values
}

// appendValue adds a secret to hide everywhere, or only after its label, or leaves out what is none.
func appendValue(values []value, text, kind, label string) []value {
	switch {
	case len(text) < 3 || ordinary(text):
		return values
	case distinct(text):
		label = ""
	}
	return append(values, value{text, kind, label})
}

func ordinary(text string) bool {
	reference := hasAnyPrefix(text, "${", "$(", "{{", "<", markStart) || text[0] == '$' && text == strings.ToUpper(text)
	blank := hasAnyPrefix(strings.ToLower(text), "your-", "your_") || strings.Trim(text, "xX*.-") == ""
	return reference || blank || isPath(text) || listed(commonValues, strings.ToLower(text))
}

// distinct reports whether a text is unlikely to turn up by chance, as a word or a number does.
func distinct(text string) bool {
	word := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	if isNumber(text) || word && (text[1:] == strings.ToLower(text[1:]) || text == strings.ToUpper(text)) {
		return len(text) >= 14
	}
	return len(text) >= 8 || len(text) == 7 && mixed(text)
}

// nameLike reports whether a text reads like my_app or test-key-1.
func nameLike(text string) bool { return text == strings.ToLower(text) && !unguessable(text) }

// unguessable reports whether a text has a long run of letters and digits that no person chose.
func unguessable(text string) bool {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r >= utf8.RuneSelf || !isAlnum(byte(r)) }) {
		if len(run) >= 12 && mixed(strings.TrimRight(run, "0123456789")) {
			return true
		}
	}
	return false
}

// entries matches a label, the name in it, and a value: in dotenv, INI, JSON, YAML, TOML, .netrc and .pgpass.
var entries = lazy.Regexp(`(?m)(^(?:[^\s:="]+):(?:\d+|\*):[^\s:]+:[^\s:]+:|\bpassword +\b|([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*)` +
	`("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'{\[].*)`)

// fileValues returns the secrets in a file that is meant to hold some. Each is
// at most a line, since head and grep print no more.
func fileValues(content string) (values []value) {
	if !utf8.ValidString(content) {
		return nil
	}
	var rest strings.Builder
	public := false
	for line := range strings.Lines(content) {
		text := strings.TrimSpace(line)
		switch {
		case pemMarker(strings.TrimRight(text, `"'`)):
			public = strings.HasPrefix(text, "-----BEGIN") && !strings.Contains(text, "PRIVATE")
			rest.WriteString(line) // it may close a quote
		case public:
		case bareSecret(text):
			values = append(values, value{text: text, kind: kindAssigned})
		default:
			rest.WriteString(line)
		}
	}
	content = rest.String()
	values = append(values, urlValues(content)...)
	for _, entry := range entries().FindAllStringSubmatch(content, -1) {
		values = append(values, entryValues(entry[1], entry[2], entry[3])...)
	}
	return values
}

// bareSecret reports whether a line is a secret by itself: a token, or a line of a key.
func bareSecret(line string) bool {
	body := strings.TrimRight(line, "=")
	token := skip(body, 0, func(c byte) bool { return isDotted(c) || c == '+' || c == '/' }) == len(body)
	unset := len(line) == len(body)+1 && len(line)%4 != 0 || body == strings.ToUpper(body) && body != line // NAME=
	// A lone name is a command, as source_up is in .envrc.
	command := nameLike(body) && identifier(body)
	return token && !unset && !command && len(body) >= 8 && distinct(body) && !ordinary(body)
}

func entryValues(label, name, text string) []value {
	if name == "" {
		name = kindPassword
	}
	quote := text[:1]
	if quote == `"` || quote == "'" {
		label, text = label+quote, text[1:len(text)-1]
	} else {
		text, _, _ = strings.Cut(text, " #")
		text = strings.TrimSpace(text)
	}
	values := variableValues(name, text, label)
	if len(values) == 0 && unguessable(text) && !strings.Contains(text, "@") && !strings.HasPrefix(text, "//") {
		return variableValues(kindAssigned, text, label)
	}
	return values
}

package redact

import "strings"

// cues lists the words that a secret follows without being assigned to a name.
var cues = [...]struct {
	text, kind string
	line       string // what the line must hold before the cue
}{
	{"password ", kindPassword, "machine "}, // .netrc
	{"PASSWORD '", kindPassword, " USER "},
	{"IDENTIFIED BY '", kindPassword, ""},
	{";Pwd=", kindPassword, ""},
	{`"auth": "`, kindAuthorization, ""}, // a container registry's
	{`"auth":"`, kindAuthorization, ""},
	{"Signature=", kindAuthorization, "://"}, // a signed URL
	{"&sig=", kindAuthorization, "://"},
}

func findCued(text string, found func(span)) {
	for _, cue := range cues {
		for at := range occurrences(text, cue.text) {
			before := text[max(0, at-200):at]
			if !strings.Contains(before[strings.LastIndexByte(before, '\n')+1:], cue.line) {
				continue
			}
			start, end, _ := assignedValue(text, at+len(cue.text))
			if cue.kind == kindAuthorization {
				end = skip(text[:end], start, func(c byte) bool { return c != '&' })
			}
			value := text[start:end]
			if mixed(value) && secretValue("", value, variable) && (cue.kind == kindPassword || len(value) >= 16) {
				found(span{start, end, cue.kind})
			}
		}
	}
}

// findCookies finds the values in a Cookie or Set-Cookie header that look random.
func findCookies(text string, found func(span)) {
	for at := range occurrences(text, "ookie: ") {
		header := text[:min(len(text), at+longestValue)]
		for ; at < len(header) && header[at] >= ' '; at++ {
			if header[at] != '=' {
				continue
			}
			start, end, _ := assignedValue(header, at+1)
			value := header[start:end]
			if len(value) >= 16 && secretValue("", value, bare) {
				found(span{start, end, kindAuthorization})
			}
			at = max(at, end-1)
		}
	}
}

// findSpaced finds a value that only a space or a tag parts from its name:
// --password x, ENV API_TOKEN x, <password>x.
func findSpaced(text string, found func(span)) {
	for _, opening := range [...]string{" --", "ENV ", "<"} {
		for at := range occurrences(text, opening) {
			nameEnd := skip(text, at+len(opening), isToken)
			name, rest := text[at+len(opening):nameEnd], text[nameEnd:]
			tag := opening == "<"
			if len(name) < 5 || len(name) > 64 || rest == "" || tag && rest[0] != '>' || !tag && rest[0] != ' ' || !SecretName(name) {
				continue
			}
			start, end, _ := assignedValue(text, nameEnd+1)
			if tag {
				end = skip(text[:end], start, func(c byte) bool { return c != '<' })
			}
			value := text[start:end]
			if secretValue(name, value, bare) && value[0] != '-' {
				found(span{start, end, kindAssigned})
			}
		}
	}
}

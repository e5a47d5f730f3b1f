package redact

import "strings"

// nouns name a secret in a sentence. Each is sought by its end, which reads
// the same at the start of one.
var nouns = [...]struct {
	end, word string
	chosen    bool // by a person, so that it may be short
}{
	{"word ", "password ", true},
	{"phrase ", "passphrase ", true},
	{"ken ", "token ", false},
	{"ret ", "secret ", false},
	{"key ", "key ", false},
}

// findTold finds a secret that an English sentence tells: "the password for db
// is hunter2x". The value must be one that no ordinary word could be.
func findTold(text string, found func(span)) {
	for _, noun := range nouns {
		for at := range occurrences(text, noun.end) {
			after := at + len(noun.end)
			opening := after - len(noun.word)
			if opening < 0 || !strings.EqualFold(text[opening:after], noun.word) || !startsWord(text, opening) {
				continue
			}
			qualifier := strings.ToLower(strings.TrimSpace(text[skipBack(text[:max(0, opening-1)], isAlnum):opening]))
			if noun.word == "key " && !listed("api access secret license my our", qualifier) {
				continue
			}
			start, linked := skipLink(text, after)
			start, end, how := toldValue(text, start)
			value := text[start:end]
			var secret bool
			switch {
			case len(value) < 6 || !typedPassword(value) || termOfArt(value):
			case noun.chosen && linked:
				secret = how == quoted || mixed(value) || isNumber(value) || strings.ContainsAny(value[1:], "@$#!")
			case noun.chosen || linked && listed("my our", qualifier):
				secret = mixed(value) && len(value) >= 7
			default:
				secret = linked && mixed(value) && len(value) >= 16
			}
			if secret {
				found(span{start, end, kindPassword})
			}
		}
	}
}

// skipLink passes the words between a noun and its value, if they are there.
func skipLink(text string, at int) (next int, linked bool) {
	const mostWords = 5 // for the staging database is
	next = at
	for range mostWords {
		for _, link := range [...]string{"is set to ", "is now ", "is still ", "is: ", "is ", "was ", "should be ", "will be ", "to "} {
			if strings.HasPrefix(text[next:], link) && (link != "to " || next == at) {
				return next + len(link), true
			}
		}
		next = skip(text[:min(len(text), next+64)], next, func(c byte) bool { return c > ' ' && c != ',' && c != ';' })
		if !hasAnyPrefix(text[at:], "for ", "of ", "to ", "on ") || !strings.HasPrefix(text[next:], " ") || text[next-1] == '.' {
			break
		}
		next++
	}
	return at, false
}

// toldValue reads a word, less its markup and the sentence's punctuation.
func toldValue(text string, at int) (start, end int, how style) {
	const longestTold = 512
	text = text[:min(len(text), at+longestTold)]
	start, end, how = assignedValue(text, skip(text, at, func(c byte) bool { return c == '`' || c == '*' }))
	if how == bare {
		end = start + len(strings.TrimRight(text[start:end], ".:?*"))
	}
	value := text[start:end]
	unclosed := how == quoted && (end == len(text) || !isQuote(text[end]))
	exclaimed := how == bare && !mixed(value) && strings.HasSuffix(value, "!")
	if unclosed || exclaimed || strings.ContainsAny(value, " ([{<") || strings.Contains(value, "://") {
		return start, start, how
	}
	return start, end, how
}

// termOfArt tells what is said about a secret, though it has digits: base64-encoded, 32-byte, user.pass2.
func termOfArt(value string) bool {
	value = strings.ToLower(value)
	digits := skip(value, 0, isDigit)
	letters := skip(value, 0, func(c byte) bool { return c >= 'a' && c <= 'z' })
	return digits > 0 && hasAnyPrefix(value[digits:], "-b", "-char", "-digit", "bit", "byte", "char", "+") ||
		letters < len(value) && listed("base sha md utf aes argon pbkdf pkcs rsa rfc iso oauth ntlmv scram hmac uint non", value[:letters]) ||
		strings.ContainsAny(value, "._") && identifier(value)
}

package realpath

import "strings"

// Replace replaces each of the paths wherever it is not part of another:
// /app is in neither /app2 nor /srv/app, but it is in -I/app.
func Replace(text string, paths []string, with string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		length := 0
		for _, path := range paths {
			if strings.HasPrefix(text[i:], path) && startsPath(text[:i]) && endsPath(text[i+len(path):]) {
				length = max(length, len(path))
			}
		}
		if length == 0 {
			out.WriteByte(text[i])
		} else {
			out.WriteString(with)
		}
		i += max(length, 1)
	}
	return out.String()
}

func startsPath(before string) bool {
	n := len(before)
	isFlag := n >= 2 && before[n-2] == '-' && (n == 2 || !inName(before[n-3]))
	return n == 0 || !inName(before[n-1]) || isFlag || strings.HasSuffix(before, ":-")
}

func endsPath(after string) bool {
	after = strings.TrimPrefix(after, ".") // of a sentence, or else more follows
	return after == "" || !inName(after[0])
}

func inName(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.' || c >= 0x80
}

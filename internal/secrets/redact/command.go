package redact

import (
	"slices"
	"strings"
)

// A passwordFlag is how some programs take a password, by a flag that means
// something else to others.
type passwordFlag struct {
	flag     string
	programs string // parted by spaces
	attached bool   // only as -pVALUE; after a space comes something else
	paired   bool   // the value is user:password
}

var passwordFlags = [...]passwordFlag{
	{flag: "-u", programs: "curl", paired: true},
	{flag: "-U", programs: "curl", paired: true},
	{flag: "-su", programs: "curl", paired: true},
	{flag: "--user", programs: "curl", paired: true},
	{flag: "--proxy-user", programs: "curl", paired: true},
	{flag: "-p", programs: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlsh mariadb mariadb-dump mariadb-admin", attached: true},
	{flag: "-p", programs: "sshpass login mongo mongosh mongodump mongorestore"},
	{flag: "-a", programs: "redis-cli"},
}

// standIns are what a manual writes for a password, or prose says after a flag's name.
const standIns = "password passwd pass passphrase token apikey string text value xxxx " +
	"flag flags option options argument arguments parameter switch when with without instead only must cannot requires required " +
	"together given specified used then else true false none null stdin prompt"

// findFlags finds the passwords on command lines.
func findFlags(text string, found func(span)) {
	for at := range occurrences(text, " -") {
		at++
		name := text[at:skip(text[:min(len(text), at+64)], at, isToken)]
		if strings.HasPrefix(name, "--") && hasAnySuffix(name, "password", "passwd", "passphrase", "-pass") {
			if s, ok := longFlagValue(text, at, name); ok {
				found(s)
			}
			continue
		}
		for i := range passwordFlags {
			if f := &passwordFlags[i]; strings.HasPrefix(name, f.flag) {
				if s, ok := f.value(text, at); ok {
					found(s)
				}
			}
		}
	}
}

func (f *passwordFlag) value(text string, at int) (span, bool) {
	after := at + len(f.flag)
	spaced := strings.HasPrefix(text[after:], " ")
	if spaced || f.paired && strings.HasPrefix(text[after:], "=") {
		after++
	}
	start, end, _ := assignedValue(text, after)
	if f.paired {
		start = min(end, skip(text[:end], start, func(c byte) bool { return c != ':' })+1)
	}
	value := text[start:end]
	if spaced && f.attached || !typedPassword(value) {
		return span{}, false
	}
	command := commandBefore(text, at)
	program := slices.IndexFunc(command, func(word string) bool { return listed(f.programs, word) })
	if program < 0 {
		return span{}, false
	}
	ok := true
	arguments := command[program+1:]
	switch {
	case command[program] == "sshpass": // later flags are those of the command that it runs
		ok = !slices.ContainsFunc(arguments, func(word string) bool { return word[0] != '-' })
	case command[program] == "login": // to some it is a protocol or a profile
		ok = spaced && (mixed(value) || slices.Contains(arguments, "-u"))
	case !f.paired: // the program's name may be a container's or a folder's, among another's flags
		ports := strings.Contains(value, ":") && strings.Trim(value, "0123456789:.") == ""
		ok = !ports && (spaced || f.attached) && !listed("rint rint0 rune thread", value)
	}
	return span{start, end, kindPassword}, ok
}

// longFlagValue takes even a plain word after --password, where the line reads as a command.
func longFlagValue(text string, at int, name string) (span, bool) {
	after := at + len(name)
	if !strings.HasPrefix(text[after:], " ") || hasAnyPrefix(name, "--no-", "--ask-", "--skip-", "--show-", "--prompt-") || !SecretName(name) {
		return span{}, false
	}
	start, end, how := assignedValue(text, after+1)
	command, value := commandBefore(text, at), text[start:end]
	if !typedPassword(value) || strings.HasSuffix(value, ".") {
		return span{}, false
	}
	last := end == len(text) || hasAnyPrefix(text[end:], "\n", "\r", "`", " -", " \\", " &&", " |", " >", " <")
	amongFlags := len(command) > 1 && strings.HasPrefix(command[len(command)-2], "-") && !listed("and or", command[len(command)-1])
	// A line that opens with a flag is a manual's.
	runs := len(command) > 0 && command[0][0] != '-' && (last || amongFlags)
	return span{start, end, kindAssigned}, runs || how == quoted && isAlnum(value[0]) && !strings.Contains(value, " ")
}

// commandBefore returns the words of the command that reaches at, less any program's folder.
func commandBefore(text string, at int) []string {
	const reach = 400
	start := at
	for ; start > max(0, at-reach); start-- {
		before := text[:start]
		c := text[start-1]
		if c == '\n' && !hasAnySuffix(before, "\\\n", "\\\r\n") || c == ' ' && hasAnySuffix(before, "&& ", "| ") {
			break
		}
	}
	words := strings.FieldsFunc(text[start:at], func(r rune) bool { return r <= ' ' || r == '"' || r == '\'' || r == '`' || r == '(' || r == '\\' })
	for i, word := range words {
		if _, program, _ := strings.Cut(word, "bin/"); program != "" {
			words[i] = program
		}
	}
	return words
}

// typedPassword reports whether a value, in a place that only a password has, is a real one.
func typedPassword(value string) bool {
	if len(value) < 4 || placeholder(value) || isPath(value) || strings.ContainsAny(value[:1], "-[=+ ") {
		return false
	}
	named := !mixed(value) && len(words(value)) > 1 && namesASecret(value)
	return !named && !listed(standIns, strings.ToLower(value))
}

// listed reports whether a word is among those that spaces part in a list.
func listed(list, word string) bool {
	for at := range occurrences(list, word) {
		end := at + len(word)
		if (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

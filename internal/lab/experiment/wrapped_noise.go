package experiment

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"retake/internal/connect/wrap"
	"retake/internal/lazy"
	"retake/internal/secrets/redact"
)

// agentBlurs are what agents add to their requests, and a program's output seldom has.
var agentBlurs = sync.OnceValue(func() []blur {
	return []blur{
		{regexp.MustCompile(`(?i)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), "<id>"},
		{regexp.MustCompile(`(?i)\b(((chunk|session|request|agent|task|process)[ _]?id|with id)\\?"?[:=]? *\\?"?|cch=)\w+`), "$1<id>"},
		{regexp.MustCompile(`\b(a[0-9a-f]{16}|(ses|tool)_\w{26})\b`), "<id>"},           // Claude Code's sub-agents; opencode's, and its long outputs
		{regexp.MustCompile(`(/(tasks|tool-results)/)\w+(\.(output|txt))`), "$1<id>$3"}, // where Claude Code keeps outputs
		{regexp.MustCompile(`\b(pi-bash-)[0-9a-f]+`), "$1<id>"},
		{regexp.MustCompile(`("nickname": *")[^"]*`), "$1<id>"}, // Codex draws one for each sub-agent
		{regexp.MustCompile(`(?i)(\b(today|date|month)\b.{0,20}?)((\w+day,? )?(\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|(\w{3} )?\w{3,9}( \d\d?,?)? \d{4}))`), "$1<date>"},
		{regexp.MustCompile(`("?(duration|wall_time)_(seconds|ms)"?: *)[\d.e-]+`), "$1<duration>"},
		{regexp.MustCompile(`\b(127\.0\.0\.1|localhost):\d{5}(/[A-Z2-7]{26})?`), "<loopback>"},
	}
})

var notAlphanumeric = lazy.Regexp(`[^a-zA-Z0-9]`)

func agentNoise(ignore []*regexp.Regexp, workspaces ...string) noise {
	n := newNoise(ignore, slices.Clone(workspaces)...)
	for _, path := range n.workspaces { // agents name their own folders after the workspace
		n.workspaces = append(n.workspaces, notAlphanumeric().ReplaceAllString(path, "-"))
	}
	if home, _ := os.UserHomeDir(); len(home) > 1 { // a bundle has another in its place
		n.blurs = slices.Insert(slices.Clone(n.blurs), 0, blur{regexp.MustCompile(`(` + regexp.QuoteMeta(home) + `|/home/user)\b`), "<home>"})
	}
	n.blurs = slices.Concat(n.blurs, agentBlurs())
	return n
}

// Differ compares the texts of an agent's requests. What matches a pattern of
// ignore is no difference, nor is one of the workspaces' paths for another.
func Differ(ignore []*regexp.Regexp, workspaces ...string) wrap.Differ {
	usual := sync.OnceValue(func() noise { return agentNoise(ignore, workspaces...) })
	return func(command, recorded, now string) string {
		n := usual().of(command)
		was, is := strings.Split(recorded, "\n"), strings.Split(now, "\n")
		for i := range min(len(was), len(is)) {
			if masks(n, was[i], is[i]) {
				is[i] = was[i]
			}
		}
		diff, _ := n.diff(each(was), each(is)) // these lines cannot fail
		return diff
	}
}

func each(lines []string) func(func(string, error) bool) {
	return func(yield func(string, error) bool) {
		for _, line := range lines {
			if !yield(line, nil) {
				return
			}
		}
	}
}

var mask = lazy.Regexp(`\[REDACTED:[\w.-]+\]|` + regexp.QuoteMeta(redact.KeyMark))

// masks reports whether a recorded line has a mask where the present one has its secret, and is otherwise alike.
func masks(n noise, recorded, now string) bool {
	if !mask().MatchString(recorded) {
		return false
	}
	pieces := mask().Split(n.line(recorded), -1)
	for i, piece := range pieces {
		pieces[i] = regexp.QuoteMeta(piece)
	}
	matched, _ := regexp.MatchString("^"+strings.Join(pieces, ".*")+"$", n.line(now))
	return matched
}

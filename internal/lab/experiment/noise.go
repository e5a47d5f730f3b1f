package experiment

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"retake/internal/lazy"
)

// A blur replaces what differs from run to run without meaning anything.
type blur struct {
	pattern *regexp.Regexp
	with    string
}

var usualBlurs = sync.OnceValue(func() []blur {
	const (
		clock  = `\d\d?:\d\d:\d\d([.,]\d+)?`
		day    = `((Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?`
		month  = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
		zone   = `( [AP]M)?( ?(Z|[+-]\d\d:?\d\d)\b| [A-Z]{3,4}\b)?`
		owners = `[.+@]? +\d+ +\S+ +\S+ +`
		unit   = `(ns|µs|us|ms|s|m|h|secs?|seconds?|milliseconds?|mins?|minutes?|hours?|days?|weeks?)`
	)
	temporary := `(/private)?(` + regexp.QuoteMeta(filepath.Clean(os.TempDir())) + `|/tmp|/var/tmp|/var/folders)/[^\s'":,;)]+`
	return []blur{
		{regexp.MustCompile(`(^|[^\w>])` + temporary), "$1<temporary>"},
		{regexp.MustCompile(`\b\d{4}[-/]\d\d[-/]\d\d[T _](` + clock + `|\d\d:\d\d)` + zone), "<time>"},
		{regexp.MustCompile(`\b` + day + `(` + month + ` +\d\d?|\d\d? ` + month + `)(,? \d{4})? (` + clock + `|\d\d:\d\d| \d{4})` + zone + `( \d{4})?`), "<time>"},
		{regexp.MustCompile(`\b` + clock + `\b`), "<time>"},
		{regexp.MustCompile(`\b(1[6-9]|2[01])\d{8}(\d{3}|\d{6}|\d{9}|\.\d+)?\b`), "<time>"}, // seconds since 1970, from 2020 to 2039
		{regexp.MustCompile(`\s*(\b(\d+[hm] ?)*\d+(\.\d+)? ?` + unit + `\b|\(cached\))`), " <duration>"},
		{regexp.MustCompile(`\b(duration_ms:?|real|user|sys) +\d+\.\d+`), "$1 <duration>"},
		{regexp.MustCompile(`\b0x[0-9a-f]{9,16}\b`), "<address>"},
		{regexp.MustCompile(`^(\[\d+\]) \d+$`), "$1 <process>"},
		// Of ls -l, what depends on the user and the file system.
		{regexp.MustCompile(`^(-[rwxsS-]{3})[rwxsStT-]{6}` + owners + `(\S+) +`), "$1 $2 "},
		{regexp.MustCompile(`^([dl])[rwxsStT-]{9}` + owners + `\S+ +`), "$1 "},
	}
})

// What else a command's output may differ in depends on the programs that it runs.
var (
	usesGit = program(`git`)
	usesLs  = program(`ls|ll`)
	// These list files in the order of the disk, or of their own threads.
	walksFolders = program(`find|fd|du|rg|ag|grep +(-\S+ +)*(-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)`)

	// A commit's id depends on when it was made.
	commitBlur = sync.OnceValue(func() blur { return blur{regexp.MustCompile(`\b[0-9a-f]{7,64}\b`), "<commit>"} })
	blocksBlur = sync.OnceValue(func() blur { return blur{regexp.MustCompile(`^total [\d.]+[KMG]?$`), "total <blocks>"} })
)

func program(names string) func() *regexp.Regexp {
	return lazy.Regexp(`(^|[\s;&|(/])(` + names + `)\s`)
}

// noise says which differences between two runs are none.
type noise struct {
	workspaces []string
	ignore     []*regexp.Regexp // the user's
	blurs      []blur
	anyOrder   bool // of lines
}

func newNoise(ignore []*regexp.Regexp, workspaces ...string) noise {
	workspaces = slices.DeleteFunc(workspaces, func(path string) bool { return len(path) < 2 })
	return noise{workspaces: workspaces, ignore: ignore, blurs: usualBlurs()}
}

// of returns the noise in the output of a command.
func (n noise) of(command string) noise {
	for _, c := range [...]struct {
		uses *regexp.Regexp
		blur blur
	}{{usesGit(), commitBlur()}, {usesLs(), blocksBlur()}} {
		if c.uses.MatchString(command + " ") {
			n.blurs = slices.Insert(slices.Clone(n.blurs), len(n.blurs)-len(usualBlurs()), c.blur)
		}
	}
	n.anyOrder = walksFolders().MatchString(command + " ")
	return n
}

// certain returns the noise that is no guess.
func (n noise) certain() noise {
	n.blurs = nil
	return n
}

// pieces returns what in a text looks like noise, and is not known to be.
func (n noise) pieces(text string) (pieces []string) {
	for line := range strings.SplitSeq(text, "\n") {
		line = n.certain().line(line)
		for _, b := range n.blurs {
			pieces = append(pieces, b.pattern.FindAllString(line, -1)...)
			line = b.pattern.ReplaceAllString(line, b.with)
		}
	}
	return pieces
}

func (n noise) line(text string) string {
	for _, workspace := range n.workspaces {
		text = strings.ReplaceAll(text, workspace, "<workspace>")
	}
	for _, ignored := range n.ignore {
		text = ignored.ReplaceAllString(text, "<ignored>")
	}
	for _, b := range n.blurs {
		text = b.pattern.ReplaceAllString(text, b.with)
	}
	return text
}

func (n noise) same(a, b string) bool { return a == b || n.line(a) == n.line(b) }

// sameText compares line by line, so that a pattern means the same everywhere.
func (n noise) sameText(a, b string) bool {
	return slices.EqualFunc(strings.Split(a, "\n"), strings.Split(b, "\n"), n.same)
}

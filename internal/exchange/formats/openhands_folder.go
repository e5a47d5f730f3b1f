package formats

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// conversationFiles lists the state and then the events that OpenHands keeps in
// a conversation's folder, or nothing for another folder.
func conversationFiles(dir string) []string {
	if filepath.Base(absolute(dir)) == "events" {
		dir = filepath.Join(dir, "..")
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "events")) // most folders have none
	var files []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "event-") && strings.HasSuffix(name, ".json") && entry.Type().IsRegular() {
			files = append(files, filepath.Join(dir, "events", name))
		}
	}
	// They are in order already, until their numbers outgrow five digits.
	digits := func(path string) int { return strings.IndexByte(filepath.Base(path)[len("event-"):], '-') }
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(digits(a), digits(b)) })
	state := filepath.Join(dir, "base_state.json")
	stat, err := os.Lstat(state)
	if err == nil && stat.Mode().IsRegular() && len(files) > 0 {
		files = slices.Insert(files, 0, state)
	}
	return files
}

// joinedFiles reads files as one text with a line break after each. It opens one at a time.
type joinedFiles struct {
	paths []string
	file  *os.File
	text  *bufio.Reader
}

func (j *joinedFiles) Read(p []byte) (n int, err error) {
	if len(j.paths) == 0 {
		return 0, io.EOF
	}
	if j.file == nil {
		if j.file, err = os.Open(j.paths[0]); err == nil {
			j.text, err = decode(j.file)
		}
	}
	if err == nil {
		n, err = j.text.Read(p)
	}
	switch {
	case n > 0 || err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		return 0, fmt.Errorf("%s: %w", filepath.Base(j.paths[0]), cause(err))
	}
	err = j.Close()
	j.paths = j.paths[1:]
	return copy(p, "\n"), err
}

func (j *joinedFiles) Close() error {
	if j.file == nil {
		return nil
	}
	defer func() { j.file = nil }()
	return j.file.Close()
}

package picture

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"retake/recordings"
)

// OpenAll reads images' files, but no more of one than [Prepare] needs to refuse it.
func OpenAll(paths []string) (images []recordings.Image, _ error) {
	for _, path := range paths {
		data, err := read(path)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the image %s: %w", path, err)
		}
		images = append(images, recordings.Image{Name: filepath.Base(path), Data: data})
	}
	return images, nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFile+1))
}

// Mentioned returns the image files that a person's message attaches: those
// after an @, which start from dir, and whole paths as a terminal pastes them
// when a file is dropped on it. A name that leads to no file is only a word.
func Mentioned(text, dir string) (paths []string) {
	ends := extension().FindAllStringSubmatchIndex(text, 1000)
	for _, end := range ends {
		path := fileEnding(text[:end[3]], dir)
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

var extension = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\.(?:png|jpe?g|gif|webp))(?:$|[^\w.]|\.(?:$|\s))`)
})

// fileEnding returns the file whose path ends a text, or "". Some terminals
// leave spaces bare, so it tries each place where a path could start.
func fileEnding(text, dir string) string {
	const longest = 1024
	text = text[max(strings.LastIndexByte(text, '\n')+1, len(text)-longest):]
	for start := range len(text) {
		if start > 0 && !strings.ContainsRune(" \t'\"(`", rune(text[start-1])) {
			continue
		}
		for _, path := range readings(text[start:], dir) {
			info, err := os.Stat(path)
			if err == nil && info.Mode().IsRegular() {
				return path
			}
		}
	}
	return ""
}

// readings returns the paths that a text could spell.
func readings(text, dir string) (paths []string) {
	text, marked := strings.CutPrefix(text, "@")
	if marked {
		text = strings.TrimLeft(text, `'"`)
	}
	for _, path := range []string{text, unescaped(text)} {
		switch {
		case strings.HasPrefix(path, "file://"):
			if address, err := url.Parse(path); err == nil {
				paths = append(paths, address.Path)
			}
		case strings.HasPrefix(path, "~/"):
			if home, err := os.UserHomeDir(); err == nil {
				paths = append(paths, filepath.Join(home, path[2:]))
			}
		case filepath.IsAbs(path):
			paths = append(paths, path)
		case marked:
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths
}

// unescaped undoes a shell's backslashes, and its ways to put a quote within quotes.
func unescaped(text string) string {
	text = strings.NewReplacer(`'\''`, `'`, `'"'"'`, `'`).Replace(text)
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

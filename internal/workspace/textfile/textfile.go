package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"
)

// Limit is the most bytes that [Read] takes.
const Limit = 1 << 20

// ErrNotUTF8 comes with the text that [From] would return, for a caller to
// whom part of a text is better than none.
var ErrNotUTF8 = errors.New("not UTF-8")

// Read returns a file's text as UTF-8 with LF line ends and no BOM. It reads
// UTF-16 too, if that starts with a BOM.
func Read(path string) (string, error) {
	// Without O_NONBLOCK, opening a FIFO would wait for ever.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if stat, err := file.Stat(); err != nil || !stat.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	return read(file, path)
}

// From is [Read] for a stream that a model will read, and which errors call by
// this name. If it is not UTF-8, the text's last line says so.
func From(r io.Reader, name string) (string, error) {
	text, err := read(r, name)
	if errors.Is(err, ErrNotUTF8) {
		return text, nil
	}
	return text, err
}

func read(r io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, Limit+1))
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	if len(data) > Limit {
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB; shorten it", name)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(declared(data).decode(data))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			text = strings.ToValidUTF8(strings.TrimRight(text, "\n"), "\uFFFD") + "\n[This text is " + notUTF8 + ".]\n"
			return text, fmt.Errorf("%s is %w at line %d; save it as UTF-8", name, ErrNotUTF8, i+1)
		}
	}
	return text, nil
}

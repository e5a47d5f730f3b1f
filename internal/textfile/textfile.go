package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limit is the most bytes that [Read] takes.
const Limit = 1 << 20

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
	return From(file, path)
}

// From is [Read] for a stream, which errors call by this name.
func From(r io.Reader, name string) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, Limit+1))
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	}
	if len(data) > Limit {
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB; shorten it", name)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		return "", fmt.Errorf("%s is not text: %w", name, err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

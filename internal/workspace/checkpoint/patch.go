package checkpoint

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxShownFile is the largest file whose lines [Store.Diff] compares.
const maxShownFile = 1 << 20

// Patch writes differences as a patch that git apply takes, binary files,
// links and the executable bit included. A patch cannot hold an empty folder.
func (s Store) Patch(w io.Writer, list []Difference) error {
	return patcher{s, bufio.NewWriter(w), true}.write(list)
}

// Diff writes differences for a person: as [Store.Patch] does, but with one
// line for a binary or very large file. The text is not yet safe for a terminal.
func (s Store) Diff(w io.Writer, list []Difference) error {
	return patcher{s, bufio.NewWriter(w), false}.write(list)
}

type patcher struct {
	store Store
	out   *bufio.Writer
	exact bool
}

func (p patcher) write(list []Difference) error {
	for _, d := range list {
		for _, e := range []*Entry{&d.Old, &d.New} {
			if e.Kind == Folder {
				*e = Entry{}
			}
		}
		var err error
		if d.Old.Kind != d.New.Kind { // to git, a deletion and then an addition
			err = errors.Join(p.file(d.Path, d.Old, Entry{}), p.file(d.Path, Entry{}, d.New))
		} else {
			err = p.file(d.Path, d.Old, d.New)
		}
		if err != nil {
			return fmt.Errorf("%q: %w", d.Path, err)
		}
	}
	return p.out.Flush()
}

func (p patcher) file(path string, a, b Entry) error {
	if a.Hash == b.Hash && gitMode(a) == gitMode(b) {
		return nil
	}
	oldName, newName := quote("a/"+path), quote("b/"+path)
	fmt.Fprintf(p.out, "diff --git %s %s\n", oldName, newName)
	switch {
	case a.Kind == 0:
		oldName = "/dev/null"
		fmt.Fprintf(p.out, "new file mode %s\n", gitMode(b))
	case b.Kind == 0:
		newName = "/dev/null"
		fmt.Fprintf(p.out, "deleted file mode %s\n", gitMode(a))
	case gitMode(a) != gitMode(b):
		fmt.Fprintf(p.out, "old mode %s\nnew mode %s\n", gitMode(a), gitMode(b))
	}
	if a.Hash == b.Hash {
		return nil
	}
	if !p.exact && max(a.Size, b.Size) > maxShownFile {
		fmt.Fprintf(p.out, "Large files differ: %d and %d bytes\n", a.Size, b.Size)
		return nil
	}
	before, beforeErr := p.store.Content(a)
	after, afterErr := p.store.Content(b)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	switch {
	case a.Kind == Link || b.Kind == Link || isText(before) && isText(after):
		fmt.Fprint(p.out, udiff.Unified(label(oldName), label(newName), string(before), string(after)))
	case p.exact:
		fmt.Fprintf(p.out, "index %x..%x\nGIT binary patch\n", gitID(a, before), gitID(b, after))
		p.literal(after)
		p.literal(before)
	default:
		fmt.Fprintf(p.out, "Binary files differ: %d and %d bytes\n", a.Size, b.Size)
	}
	return nil
}

// Content returns a file's bytes or a link's target, and nothing for any other entry.
func (s Store) Content(e Entry) ([]byte, error) {
	if e.Kind != File && e.Kind != Link {
		return nil, nil
	}
	return s.Get(e.Hash)
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

func gitMode(e Entry) string {
	switch {
	case e.Kind == Link:
		return "120000"
	case e.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

func gitID(e Entry, data []byte) (id [sha1.Size]byte) {
	if e.Kind != 0 {
		hash := sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", len(data))
		hash.Write(data)
		hash.Sum(id[:0])
	}
	return id
}

// literal writes data as git does: deflated, in base 85, in lines whose first
// letter gives their length.
func (p patcher) literal(data []byte) {
	const (
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		digits  = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
	)
	var deflated bytes.Buffer
	deflater := zlib.NewWriter(&deflated)
	_, _ = deflater.Write(data) // a buffer never fails
	_ = deflater.Close()
	fmt.Fprintf(p.out, "literal %d\n", len(data))
	for line := range slices.Chunk(deflated.Bytes(), len(lengths)) {
		text := []byte{lengths[len(line)-1]}
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			for value, place := binary.BigEndian.Uint32(padded[:]), uint32(85*85*85*85); place > 0; place /= 85 {
				text = append(text, digits[value/place%85])
			}
		}
		fmt.Fprintf(p.out, "%s\n", text)
	}
	fmt.Fprintln(p.out)
}

// quote writes a path as git does where it has a character that would break a line.
func quote(path string) string {
	odd := func(r rune) bool {
		return r < ' ' || r == '"' || r == '\\' || r >= 0x7f && r < 0xa0 || r == utf8.RuneError
	}
	if !strings.ContainsFunc(path, odd) {
		return path
	}
	quoted := []byte{'"'}
	for _, c := range []byte(path) {
		if c >= 0x7f || odd(rune(c)) {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// label marks where a name with spaces ends.
func label(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

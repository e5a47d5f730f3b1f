package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

const start = `{"id":1,"parent":0,"type":"session","on":"b1","session":{"format":1}}` + "\n"

type file struct {
	tar.Header
	content string
}

func plain(name, content string) file {
	return file{tar.Header{Typeflag: tar.TypeReg, Name: name, Size: int64(len(content))}, content}
}

var (
	log = plain("sessions/1/log.jsonl", start)
	end = plain(endName, "")
)

// archive makes a tar stream, without minding that a header may lie.
func archive(files ...file) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		_ = w.WriteHeader(&f.Header)
		_, _ = io.WriteString(w, f.content)
	}
	_ = w.Close()
	return out.Bytes()
}

func pack(stream []byte) []byte { return zstd.EncodeTo([]byte(magic), stream) }

func TestImportMarksTheSession(t *testing.T) {
	t.Parallel()
	store := recordings.Store{Dir: t.TempDir()}
	ids, err := Import(store, bytes.NewReader(pack(archive(log, end))))
	if err != nil {
		t.Fatal(err)
	}
	if rec, err := store.Read(ids[0]); err != nil || rec.Session().Imported != "bundle" {
		t.Errorf("read %+v, %v", rec, err)
	}
}

func TestBadBundlesLeaveNothing(t *testing.T) {
	t.Parallel()
	hash := strings.Repeat("a", 64)
	huge := func(name string, size int64) file {
		return file{Header: tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Format: tar.FormatGNU}}
	}
	whole := pack(archive(log, end))
	for name, c := range map[string]struct {
		bundle []byte
		says   string
	}{
		"empty":          {nil, "does not start"},
		"newer":          {[]byte(family + "2\n"), "upgrade"},
		"cut":            {whole[:len(whole)-3], "cut short"},
		"no end":         {pack(archive(log)), "cut short"},
		"no session":     {pack(archive(end)), "no session"},
		"no log":         {pack(archive(plain("sessions/1/terminal.jsonl", ""), end)), "no log"},
		"parent":         {pack(archive(log, plain("sessions/1/../../../../x", "x"), end)), "no place"},
		"blob's parent":  {pack(archive(log, plain("sessions/1/blobs/../../../../x.zst", "x"), end)), "no place"},
		"object's name":  {pack(archive(log, plain("objects/../../x", "x"), end)), "no place"},
		"cache":          {pack(archive(log, plain("sessions/1/info.json", "{}"), end)), "no place"},
		"link":           {pack(archive(file{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: log.Name, Linkname: "../x"}}, end)), "not a plain file"},
		"twice":          {pack(archive(log, log, end)), "twice"},
		"forged object":  {pack(archive(log, plain("objects/"+hash, "x"), end)), "its hash"},
		"huge object":    {pack(archive(log, huge("objects/"+hash, checkpoint.MaxFileSize+1))), "over 50 MiB"},
		"huge log":       {pack(archive(huge(log.Name, maxLog+1))), "over 512 MiB"},
		"huge terminal":  {pack(archive(log, huge("sessions/1/terminal.jsonl", maxExpanded+1))), "past 16 GiB"},
		"hidden session": {pack(archive(plain(log.Name, strings.Replace(start, `"id":1`, `"id":0`, 1)+start), end)), "start with its session"},
		"second is bad":  {pack(archive(log, plain("sessions/2/log.jsonl", "junk"), end)), "start with its session"},
	} {
		root := t.TempDir()
		_, err := Import(recordings.Store{Dir: filepath.Join(root, "a", "b", "store")}, bytes.NewReader(c.bundle))
		if !errors.Is(err, ErrBad) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
		_ = filepath.WalkDir(root, func(path string, entry os.DirEntry, _ error) error {
			if entry.Name() == "x" || entry.Name() == "x.zst" || strings.HasSuffix(path, ".jsonl") {
				t.Errorf("%s left %s", name, path)
			}
			return nil
		})
	}
}

func TestABombIsRefused(t *testing.T) {
	t.Parallel()
	zeros := zstd.EncodeTo(nil, make([]byte, window))
	bomb := append(pack(archive(log, end)), bytes.Repeat(zeros, 1000)...)
	if _, err := Import(recordings.Store{Dir: t.TempDir()}, bytes.NewReader(bomb)); err == nil || !strings.Contains(err.Error(), "times its size") {
		t.Error(err)
	}
}

// The real limit is too many files to write in a test, so this one is lower.
func TestTooManyFilesAreRefused(t *testing.T) {
	t.Parallel()
	stream := zstd.EncodeTo(nil, archive(log, plain("sessions/1/terminal.jsonl", ""), plain("sessions/2/log.jsonl", start), end))
	unpack := func(limit int) error {
		u := &unpacker{staging: t.TempDir(), input: counter{Reader: bytes.NewReader(stream)}}
		return u.unpack(limit)
	}
	if err := unpack(3); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	err := unpack(2)
	if !errors.Is(err, ErrBad) || !strings.Contains(err.Error(), "over 2 files") {
		t.Errorf("past the limit: %v", err)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(archive(log, plain("sessions/1/terminal.jsonl", "{}"), end))
	f.Fuzz(func(t *testing.T, stream []byte) {
		store := recordings.Store{Dir: t.TempDir()}
		ids, err := Import(store, bytes.NewReader(pack(stream)))
		if err != nil && !errors.Is(err, ErrBad) {
			t.Errorf("blamed on the store: %v", err)
		}
		for _, id := range ids {
			if rec, err := store.Read(id); err != nil || rec.Session().Imported == "" {
				t.Errorf("session %s is unreadable or unmarked: %v", id, err)
			}
		}
	})
}

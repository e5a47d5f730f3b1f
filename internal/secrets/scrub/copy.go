// Package scrub rewrites a session's own files without its secrets: as a copy
// to share, or in place. It never alters a workspace's files.
package scrub

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"retake/internal/secrets/redact"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// A Copy is a session without its secrets.
type Copy struct {
	// Dir is laid out as a session's folder.
	Dir string
	// Checkpoints are those that the copied log names.
	Checkpoints []*recordings.Checkpoint
	// Shells holds, by hash, the shell states that had to change. They are in no store yet.
	Shells map[string][]byte
	// Lost counts the outputs that were missing or damaged, and so were not copied.
	Lost int

	rec      *recordings.Recording
	files    checkpoint.Store
	redactor *redact.Redactor
	sieve    *checkpoint.Sieve
	writer   *recordings.Log
	renamed  map[string]string // old hash to new
	altered  bool              // an earlier line was redacted
}

// NewCopy writes a copy of rec somewhere under scratch, which the caller removes.
// With a sieve, the copy also goes without the files that it withholds, and their diffs.
func NewCopy(store recordings.Store, rec *recordings.Recording, r *redact.Redactor, sieve *checkpoint.Sieve, scratch string) (*Copy, error) {
	// A session in a scratch store writes the blobs and frames; its log is then replaced.
	temporary := recordings.Store{Dir: scratch}
	writer, err := temporary.Create(recordings.Session{})
	if err != nil {
		return nil, err
	}
	c := &Copy{
		Dir: temporary.SessionDir(writer.ID()), Shells: map[string][]byte{},
		rec: rec, files: checkpoint.Store{Dir: store.Dir}, redactor: r, sieve: sieve, writer: writer, renamed: map[string]string{},
	}
	r.Learn(rec)
	log, err := c.copyLog(store)
	if err == nil {
		err = c.copyFrames()
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	_ = os.Remove(filepath.Join(c.Dir, recordings.InfoName)) // a cache of the log that is about to go
	return c, os.WriteFile(filepath.Join(c.Dir, recordings.LogName), log, 0o600)
}

// lines returns the log as it is stored, which keeps what a later release
// wrote. For a session that was read from elsewhere, it encodes the events.
func lines(store recordings.Store, rec *recordings.Recording) ([]byte, error) {
	stored, err := os.ReadFile(filepath.Join(store.SessionDir(rec.ID), recordings.LogName))
	if err == nil {
		if again, err := recordings.Parse(stored); err == nil && again.Session() == rec.Session() {
			return stored, nil
		}
	}
	var log []byte
	for _, e := range rec.Events {
		line, err := recordings.Encode(e)
		if err != nil {
			return nil, err
		}
		log = append(append(log, line...), '\n')
	}
	return log, nil
}

func (c *Copy) copyLog(store recordings.Store) ([]byte, error) {
	original, err := lines(store, c.rec)
	if err != nil {
		return nil, err
	}
	log := make([]byte, 0, len(original))
	for line := range bytes.Lines(original) {
		// As a reader does, look past a BOM, or the NULs that a loss of power leaves.
		line = bytes.TrimPrefix(line[bytes.LastIndexByte(line, 0)+1:], []byte("\xef\xbb\xbf"))
		clean, err := c.copyLine(line)
		if err != nil {
			return nil, err
		}
		log = append(log, clean...)
	}
	return log, nil
}

func (c *Copy) copyLine(line []byte) (_ []byte, err error) {
	var e recordings.Event
	if json.Unmarshal(line, &e) != nil {
		return c.redactor.Line(line), nil
	}
	if c.sieve != nil && e.Result != nil && e.Result.Diff != "" && c.sieve.Withholds(e.Result.Path) {
		e.Result.Diff = ""
		if line, err = recordings.Encode(e); err != nil {
			return nil, err
		}
		line = append(line, '\n')
	}
	clean := c.redactor.Line(line)
	relinked, err := c.relink(&e, clean)
	c.altered = c.altered || !bytes.Equal(clean, line)
	return relinked, err
}

// relink copies what an event points to, and makes its line point to the copies.
func (c *Copy) relink(e *recordings.Event, line []byte) (_ []byte, err error) {
	swap := func(old, hash string) {
		if old != "" {
			line = bytes.ReplaceAll(line, []byte(`"`+old+`"`), []byte(`"`+hash+`"`))
		}
	}
	for _, reply := range []*recordings.Reply{e.Step, e.Proposal} {
		// The hash would no longer match, and would let a guess at the secret be checked.
		if reply != nil && c.altered {
			swap(reply.RequestHash, "")
		}
	}
	if e.Result != nil && e.Result.Raw != nil && e.Result.Raw.Blob != "" {
		raw, err := c.copyBlob(e.Result)
		if err != nil {
			return nil, err
		}
		if raw.Blob != "" {
			swap(e.Result.Raw.Blob, raw.Blob)
		} else { // it has shrunk enough to go inline
			text, _ := recordings.Encode(raw.Text) // a string always encodes
			line = bytes.Replace(line, []byte(`"blob":"`+e.Result.Raw.Blob+`"`), append([]byte(`"text":`), text...), 1)
		}
	}
	lost, err := c.writer.CopyImages(c.rec, e)
	if err != nil {
		return nil, err
	}
	c.Lost += lost
	for _, state := range checkpoint.Of(e) {
		old := *state
		state.Shell = c.copyShell(old.Shell)
		if c.sieve != nil {
			if state, err = c.sieve.Sift(state); err != nil {
				return nil, err
			}
		}
		swap(old.Shell, state.Shell)
		swap(old.Tree, state.Tree)
		c.Checkpoints = append(c.Checkpoints, state)
	}
	return line, nil
}

func (c *Copy) copyBlob(result *recordings.Result) (*recordings.Output, error) {
	raw, err := c.rec.Open(result)
	if err != nil {
		c.Lost++
		return result.Raw, nil
	}
	defer raw.Close()
	w := c.writer.NewOutput()
	if c.redactor.Copy(w, raw) != nil { // w never fails, so the blob is damaged
		c.Lost++
	}
	copied, err := w.Finish()
	if copied == nil {
		copied = result.Raw
	}
	return copied, err
}

func (c *Copy) copyShell(hash string) string {
	if _, done := c.renamed[hash]; !done {
		c.renamed[hash] = hash
		if state, err := c.files.Get(hash); err == nil {
			if clean := c.redactor.Line(state); !bytes.Equal(clean, state) {
				sum := sha256.Sum256(clean)
				c.renamed[hash] = hex.EncodeToString(sum[:])
				c.Shells[c.renamed[hash]] = clean
			}
		}
	}
	return c.renamed[hash]
}

func (c *Copy) copyFrames() error {
	for f, err := range c.redactor.Frames(c.rec.Frames()) {
		if err == nil && len(f.Input)+len(f.Output)+f.Cols > 0 {
			err = c.writer.AppendFrame(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

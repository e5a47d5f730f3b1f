package textfile

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"syscall"
	"time"
)

const (
	// lockPatience outlasts any save. A program that holds a lock for longer has
	// reasons of its own, and the edit goes ahead.
	lockPatience = 5 * time.Second
	// attempts bounds the races that are run with a program that takes no lock.
	attempts = 5
)

// Apply plans a call, with [Workspace.Write] or [Workspace.Edit], and makes the
// change. Processes take turns at a file, so none undoes another's edit.
func (w Workspace) Apply(ctx context.Context, args json.RawMessage, plan func(json.RawMessage) (*Change, error)) (*Change, error) {
	var call struct{ Path string }
	if err := Decode(args, &call); err != nil {
		return nil, err
	}
	attempt := func() (*Change, error) {
		if f, err := w.locate(call.Path, true); err == nil { // or else the plan says why
			defer lock(ctx, f.path)()
		}
		change, err := plan(args)
		if err != nil || change.Idle() {
			return change, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := change.save(); err != nil {
			return nil, explain(change.File.Name, err)
		}
		return change, nil
	}
	change, err := attempt()
	for n := 1; n < attempts && errors.Is(err, errChanged); n++ {
		change, err = attempt()
	}
	return change, err
}

// lock waits for the file's lock, if there is such a file and it can have one.
// The lock is on the file itself, so it holds for each of its names.
func lock(ctx context.Context, path string) (unlock func()) {
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < lockPatience; time.Sleep(time.Millisecond) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			break
		}
		file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0) // NFS locks only for writers
		if err != nil {
			break
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && isAt(file, path) { // its last holder may have replaced it
			return func() { file.Close() }
		}
		file.Close()
		if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
	}
	return func() {}
}

func isAt(file *os.File, path string) bool {
	opened, _ := file.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(opened, named) // false if either is nil
}

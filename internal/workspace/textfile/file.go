// Package textfile reads and changes files for the model. The model sees UTF-8
// with LF line ends; the file keeps its own encoding, line ends and mode.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"retake/internal/context/picture"
	"retake/internal/workspace/realpath"
)

// maxSize is the most of a file that is read, and the largest that is edited.
const maxSize = 8 << 20

// A Workspace says what the model's paths mean. It has the fields of
// tools.Files, which converts to it.
type Workspace struct {
	Root    string
	Dir     func() string
	Confine func(path string, write bool) (string, error)
}

// A File is a path as it was when it was opened. It need not exist.
type File struct {
	// Name is relative to the workspace if the file is inside it.
	Name string
	// Info is nil if there is no such file.
	Info fs.FileInfo
	// Binary says that the file holds no text.
	Binary bool

	path       string // on this machine, without links
	confined   bool
	attributes map[string]string // the extended ones
	data       []byte
	charset    charset
	text       string // decoded, with the file's own line ends
}

// Open reads the file that a path leads to. Write says that it is to be changed.
func (w Workspace) Open(path string, write bool) (*File, error) {
	if path == "" {
		return nil, errors.New(`"path" is missing`)
	}
	f, err := w.locate(path, write)
	if err == nil {
		err = f.load()
	}
	if err != nil {
		return nil, explain(path, err)
	}
	if f.Info == nil && strings.HasSuffix(path, "/") {
		return nil, fmt.Errorf("%s names a folder, and there is none", path)
	}
	return f, nil
}

func (w Workspace) locate(path string, write bool) (*File, error) {
	dir := w.Root
	if w.Dir != nil {
		if current := w.Dir(); current != "" {
			dir = current
		}
	}
	resolve := w.Confine
	if resolve == nil {
		resolve = func(path string, _ bool) (string, error) { return realpath.Resolve(path) }
	}
	path = realpath.Abs(dir, path)
	resolved, err := resolve(path, write)
	if err != nil {
		return nil, err
	}
	f := &File{Name: resolved, path: resolved, confined: w.Confine != nil, charset: unmarked}
	if f.confined {
		f.Name = path // the place behind the sandbox means nothing inside it
	}
	if root, err := resolve(w.Root, false); err == nil {
		if relative, ok := realpath.Within(root, resolved); ok {
			f.Name = relative
		}
	}
	return f, nil
}

func (f *File) load() error {
	// Look before opening: opening a device can act on it.
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	} else if err := regular(info); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.unmoved(file, f.path); err != nil {
		return err
	}
	if f.Info, err = file.Stat(); err != nil {
		return err
	} else if err := regular(f.Info); err != nil {
		return err
	}
	if f.data, err = io.ReadAll(io.LimitReader(file, maxSize)); err != nil {
		return err
	}
	f.attributes = attributes(file)
	f.decode()
	if f.huge() && f.Image() != nil {
		rest, err := io.ReadAll(io.LimitReader(file, picture.MaxFile+1-maxSize))
		f.data = append(f.data, rest...)
		return err
	}
	return nil
}

// Image returns the file's bytes if they start as an image's do, or else nil.
func (f *File) Image() []byte {
	if !f.Binary || picture.Type(f.data) == "" {
		return nil
	}
	return f.data
}

func (f *File) decode() {
	f.charset = declared(f.data)
	f.text = f.charset.decode(f.data)
	f.Binary = strings.Contains(f.text, "\x00")
	if f.Binary {
		f.charset, f.text = unmarked, ""
	}
}

// Text returns the file as the model sees it.
func (f *File) Text() string { return Plain(f.text) }

// huge reports whether the file goes on past [maxSize].
func (f *File) huge() bool { return f.Info != nil && f.Info.Size() > maxSize }

// lossless reports whether saving the text would give the same bytes.
func (f *File) lossless() bool { return bytes.Equal(f.charset.encode(f.text), f.data) }

// unmoved checks that what was opened is what the sandbox allowed: a job
// inside it could have swapped a folder for a link in between.
func (f *File) unmoved(opened *os.File, path string) error {
	if !f.confined {
		return nil
	}
	if now, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", opened.Fd())); err == nil && now != path {
		return errors.New("it moved while it was being opened; try again")
	}
	return nil
}

func regular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder; list it with ls in the shell")
	case !info.Mode().IsRegular():
		return errors.New("it is a pipe, socket or device, not a file; use the shell")
	}
	return nil
}

// explain names the path as the model wrote it, and no system call.
func explain(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// missing says that the file is not there, and names its likely neighbours.
func (f *File) missing() error {
	if twin := twinOf(f.path); twin != "" {
		return fmt.Errorf("%s: no such file; %s", f.Name, twin)
	}
	slash := strings.LastIndexByte(f.path, '/')
	var alike []string
	if dir, err := os.OpenFile(f.path[:slash+1], os.O_RDONLY|syscall.O_DIRECTORY, 0); err == nil {
		defer dir.Close()
		names, _ := dir.Readdirnames(2000)
		want := pairs(strings.ToLower(f.path[slash+1:]))
		for _, name := range names {
			if len(alike) < 3 && likeness(want, pairs(strings.ToLower(name))) >= 0.6 {
				alike = append(alike, name)
			}
		}
	}
	if len(alike) == 0 {
		return fmt.Errorf("%s: no such file", f.Name)
	}
	return fmt.Errorf("%s: no such file; its folder has %s", f.Name, strings.Join(alike, ", "))
}

package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"

	"retake/internal/workspace/textfile"
)

// Load reads the user's file, the project's from its root down, and the
// variables. It warns of each thing in the project's files that waits for the user's trust.
func Load(home Home, workspace string) (c Config, warnings []string, err error) {
	c = Default()
	user, err := readFile(home.File(), parse)
	if err != nil {
		return c, nil, err
	}
	if err := user.apply(&c, user.keys); err != nil {
		return c, nil, err
	}
	c.allowFor(workspace)
	files, warnings, err := projectFiles(workspace)
	if err != nil {
		return c, nil, err
	}
	for _, f := range files {
		keys, ignored := f.keys, []string(nil)
		if home.trusts(f) {
			f.addServers(&c)
		} else {
			keys, ignored = f.harmless(c)
		}
		if len(ignored) > 0 {
			warnings = append(warnings, fmt.Sprintf("ignoring %s in %s; read the file, then run: retake trust",
				strings.Join(ignored, ", "), filepath.Join(f.up, filepath.Base(f.path))))
		}
		if err := f.apply(&c, keys); err != nil {
			return c, nil, err
		}
	}
	for _, key := range Keys() {
		if value := os.Getenv(key.Variable); value != "" {
			if err := key.Set(&c, value); err != nil {
				return c, nil, fmt.Errorf("%s %w", key.Variable, err)
			}
		}
	}
	c.inherited = os.Getenv("OPENAI_BASE_URL")
	return c, warnings, nil
}

// A file is a settings file that has been checked. A missing one is empty.
type file struct {
	path, text string
	up         string // from the workspace to a project file's folder, if that lies above
	values     Config
	keys       []Key // those that it sets

	servers  map[string]Server // of a [ServersFile], which sets no keys
	warnings []string
}

func readFile(path string, parse func(path, text string) (*file, error)) (*file, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return &file{path: path}, nil
	} else if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path, text string) (*file, error) {
	f := &file{path: path, text: text, values: Default()}
	meta, err := toml.Decode(text, &f.values)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, fmt.Errorf("%s line %d: %s", path, syntax.Position.Line, syntax.Message)
	} else if err != nil {
		return nil, fmt.Errorf("%s %s", path, plainly(err))
	}
	for _, key := range meta.Undecoded() {
		if key[0] != "body" || len(key) == 1 {
			return nil, f.unknown(key)
		}
	}
	known := Keys()
	for _, defined := range meta.Keys() {
		// The decoder ignores case, and the trust rule must see all that it set.
		i := slices.IndexFunc(known, func(k Key) bool { return k.Name == defined[0] })
		if i < 0 {
			return nil, f.unknown(defined[:1])
		}
		if err := known[i].validate(&f.values); err != nil {
			return nil, fmt.Errorf("%s: %s %w", f.where(defined[0]), defined[0], err)
		}
		if !slices.ContainsFunc(f.keys, func(k Key) bool { return k.index == i }) {
			f.keys = append(f.keys, known[i])
		}
	}
	return f, nil
}

// plainly rewords the decoder's complaint about a value of the wrong type.
func plainly(err error) string {
	text := strings.TrimPrefix(err.Error(), "toml: ")
	var line int
	var key string
	_, scanErr := fmt.Sscanf(text, "line %d (last key %q)", &line, &key)
	_, kind, _ := strings.Cut(text, "destination has type ")
	want := map[string]string{
		"integer": "a whole number, without quotes", "float": "a number, without quotes", "boolean": "true or false, without quotes",
		"string": "text in quotes", "slice": "a list in [brackets]",
	}[kind]
	if scanErr != nil || want == "" {
		return text
	}
	return fmt.Sprintf("line %d: %s takes %s", line, key, want)
}

func (f *file) unknown(key toml.Key) error {
	name := key[len(key)-1]
	hint := "docs/config.md lists the keys"
	if near := nearest(name); near == name {
		hint = "it belongs under another [table], or above the first"
	} else if near != "" {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return fmt.Errorf("%s: unknown key %q; %s", f.where(name), key.String(), hint)
}

// where names the first line that sets a key, since the decoder does not tell.
func (f *file) where(key string) string {
	for i, line := range strings.Split(f.text, "\n") {
		name, _, _ := strings.Cut(line, "=")
		if slices.Contains(strings.Split(strings.Trim(name, " \t\"'[]"), "."), key) {
			return fmt.Sprintf("%s line %d", f.path, i+1)
		}
	}
	return f.path
}

// apply lays these keys of the file over c.
func (f *file) apply(c *Config, keys []Key) error {
	if len(keys) == 0 {
		return nil
	}
	// Decoding again keeps the switches that the file does not name.
	over := Config{Guards: c.Guards}
	if _, err := toml.Decode(f.text, &over); err != nil {
		return err
	}
	over.anchorPaths(filepath.Dir(f.path))
	if f.up != "" {
		over.rebase(f.up)
	}
	if slices.ContainsFunc(keys, func(k Key) bool { return k.Name == "provider" }) {
		c.turnTo(over.Provider)
	}
	if slices.ContainsFunc(keys, func(k Key) bool { return k.Name == "base-url" }) {
		c.moveTo(over.BaseURL)
	}
	for _, key := range keys {
		to, from := key.in(c), key.in(&over)
		switch {
		case to.Kind() == reflect.Slice:
			to.Set(reflect.AppendSlice(to, from))
		case to.Kind() == reflect.Map && !to.IsNil():
			for name, value := range from.Seq2() {
				to.SetMapIndex(name, value)
			}
		default:
			to.Set(from)
		}
	}
	return nil
}

// anchorPaths makes paths start from the folder of the file that gave them.
func (c *Config) anchorPaths(dir string) {
	paths := []*string{&c.RC, &c.Guideline}
	for i := range c.Projects {
		paths = append(paths, &c.Projects[i].Path)
	}
	for i := range c.Skills {
		paths = append(paths, &c.Skills[i])
	}
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(*path, "~/"); ok {
			home, _ := os.UserHomeDir()
			*path = filepath.Join(home, rest)
		} else if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
}

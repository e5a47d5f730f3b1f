package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Save sets top-level keys in the user's file, and keeps its other lines. An
// empty value removes a key.
func (h Home) Save(values map[string]string) error {
	f, err := readFile(h.File(), parse)
	if err != nil {
		return err
	}
	inTable := false
	kept := slices.DeleteFunc(strings.SplitAfter(f.text, "\n"), func(line string) bool {
		name, _, _ := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		inTable = inTable || strings.HasPrefix(name, "[")
		_, replaced := values[name]
		return replaced && !inTable
	})
	set := map[string]string{}
	for key, value := range values {
		if value != "" {
			set[key] = value
		}
	}
	head, err := toml.Marshal(set)
	if err != nil {
		return err
	}
	return h.write(string(head) + strings.Join(kept, ""))
}

// write replaces the user's file, if the text is sound.
func (h Home) write(text string) error {
	if _, err := parse(h.File(), text); err != nil {
		return err
	}
	if err := os.MkdirAll(h.Config, 0o700); err != nil {
		return err
	}
	// People link this file from a folder of dotfiles.
	target, _ := filepath.EvalSymlinks(h.File())
	target = cmp.Or(target, h.File())
	if err := os.WriteFile(target+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(target+".new", target)
}

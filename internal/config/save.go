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
	text := string(head) + strings.Join(kept, "")
	if _, err := parse(f.path, text); err != nil {
		return err
	}
	if err := os.MkdirAll(h.Config, 0o700); err != nil {
		return err
	}
	// People link this file from a folder of dotfiles.
	target, _ := filepath.EvalSymlinks(f.path)
	target = cmp.Or(target, f.path)
	if err := os.WriteFile(target+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(target+".new", target)
}

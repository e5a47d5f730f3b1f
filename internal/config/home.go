package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
)

// Home is where retake keeps its files.
type Home struct {
	Config string // the folder of config.toml
	Data   string // the folder of sessions and checkpoints
}

// FindHome returns RETAKE_HOME, or else the XDG folders.
func FindHome() (Home, error) {
	if dir := os.Getenv("RETAKE_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home{Config: dir, Data: dir}, err
	}
	config, data := xdg("XDG_CONFIG_HOME", ".config"), xdg("XDG_DATA_HOME", ".local/share")
	if config == "" || data == "" {
		return Home{}, errors.New("there is no home folder; set RETAKE_HOME to a folder for retake's files")
	}
	return Home{Config: config, Data: data}, nil
}

func xdg(variable, underHome string) string {
	var chosen, usual string
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		chosen = filepath.Join(dir, "retake")
	}
	if home, err := os.UserHomeDir(); err == nil {
		usual = filepath.Join(home, underHome, "retake")
	}
	return cmp.Or(chosen, usual)
}

// Skills returns the folder of the skills that hold in all projects.
func (h Home) Skills() string { return filepath.Join(h.Config, "skills") }

// File returns the path of the user's settings.
func (h Home) File() string { return filepath.Join(h.Config, "config.toml") }

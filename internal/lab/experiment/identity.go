package experiment

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"retake/recordings"
)

// anyIdentity is git's weakest file of settings, so a real identity overrides it.
const anyIdentity = "[user]\n\tname = retake\n\temail = retake@localhost\n[include]\n\tpath = /etc/gitconfig\n"

// withIdentity lets a recorded commit be made again on a machine where git knows no user, as in CI.
func (s *Scratch) withIdentity(env []string, t *recordings.Timeline) (_ []string, err error) {
	if env == nil {
		env = os.Environ()
	}
	hasOwn := slices.ContainsFunc(env, func(v string) bool { return strings.HasPrefix(v, "GIT_CONFIG_SYSTEM=") })
	if hasOwn || lackedIdentity(t) {
		return env, nil
	}
	seen := filepath.Join(s.home.Path, "gitconfig")
	file := seen
	if s.box != nil {
		seen = "/tmp/.retake-gitconfig"
		if file, err = s.box.Confine(seen, true); err != nil {
			return nil, err
		}
	}
	return append(slices.Clip(env), "GIT_CONFIG_SYSTEM="+seen), os.WriteFile(file, []byte(anyIdentity), 0o600)
}

// lackedIdentity reports whether git asked for one in the recording. Its advice has this command in every language.
func lackedIdentity(t *recordings.Timeline) bool {
	return slices.ContainsFunc(t.Steps, func(step *recordings.Step) bool {
		return slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool {
			return a.Result != nil && strings.Contains(a.Result.Sent, "git config --global user.email")
		})
	})
}

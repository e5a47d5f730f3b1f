package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A repo runs git in one working tree. No hook runs, nothing is fetched, and
// nothing in the environment can point git elsewhere.
type repo struct {
	top, dir string
	settings [][2]string // keys and values that override the repository's
	asUser   bool        // the user's own config holds too
}

func (r repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = r.top
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_DIR="+r.dir, "GIT_WORK_TREE="+r.top,
		"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(r.settings)))
	if !r.asUser {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	}
	for i, setting := range r.settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return cmd
}

func (r repo) git(ctx context.Context, input []byte, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		reason, _, _ := strings.Cut(complaint.String(), "\n")
		return "", fmt.Errorf("git %s: %w %.300s", args[0], err, reason)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// disarm turns off the filters and hooks that the repository's config names.
// Merely writing the index can run a filter, on a file that changed a moment ago.
func (r *repo) disarm(ctx context.Context) error {
	keys, err := r.git(ctx, nil, "config", "--list", "--name-only", "-z")
	for key := range strings.SplitSeq(keys, "\x00") {
		section := key[:strings.LastIndexByte(key, '.')+1]
		switch {
		case strings.HasPrefix(key, "filter."):
			r.settings = append(r.settings, [2]string{key, ""})
		case strings.HasPrefix(key, "hook."):
			r.settings = append(r.settings, [2]string{section + "enabled", "false"})
		}
	}
	return err
}

package harness

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"retake/internal/secrets/redact"
	"retake/internal/workspace/checkpoint"
	"retake/internal/workspace/textfile"
	"retake/pty"
	"retake/recordings"
	"retake/tools"
)

// secrets masks the values that must reach neither the log nor a model.
type secrets struct {
	*redact.Masker // a child has its parent's

	found redact.Files
	files tools.Files
}

// environment takes note of the secrets in env, or in the process's if it is nil, and
// returns it less any variable that holds one of the provider's keys.
func (s *secrets) environment(workspace string, env, keys []string) []string {
	if s.InProject == nil {
		s.InProject = func(texts []string) []string { return inProject(workspace, texts) }
	}
	if env == nil {
		env = os.Environ()
	}
	s.AddKeys(keys)
	env = redact.WithoutKeys(env, keys)
	s.AddEnviron(env)
	for _, variable := range env {
		if home, ok := strings.CutPrefix(variable, "HOME="); ok {
			s.found.Home = home
		}
	}
	return env
}

// inProject returns the texts that are committed in a workspace, or name a folder of its path.
func inProject(workspace string, texts []string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	found := checkpoint.Committed(ctx, workspace, texts)
	for folder := range strings.SplitSeq(workspace, "/") {
		if slices.Contains(texts, folder) {
			found = append(found, folder)
		}
	}
	return found
}

// watch ties the secrets to the session's shell, and to the files that its calls can reach.
func (s *secrets) watch(shell *pty.Options, files tools.Files) {
	shell.Password = s.AddPassword
	shell.Secret = func(value string) bool { return s.Text(value) != value } // a restore would give programs the mask
	s.files, s.found.Root = files, files.Root
	if files.Confine != nil {
		s.found.Locate = func(path string) (string, error) { return files.Confine(path, false) }
	}
}

// learn reads the secret files that a call may print. What the model wrote itself is no secret from it.
func (s *secrets) learn(call recordings.Call, t *recordings.Timeline) {
	written := func(secret string) bool {
		return slices.ContainsFunc(t.Steps, func(step *recordings.Step) bool {
			return len(step.Actions) > 0 && step.Event.Author != recordings.Human &&
				slices.ContainsFunc(step.Actions, func(a *recordings.Action) bool { return strings.Contains(string(a.Call.Args), secret) })
		})
	}
	dir := cmp.Or(s.files.Dir(), s.files.Root)
	e := call.Effects()
	for content, sample := range s.found.Changed(dir, e.Runs, e.Paths()...) {
		s.AddFile(content, func(secret string) bool { return strings.Contains(sample, secret) || written(secret) })
	}
}

// maskIn returns a mask that a call would take for the secret itself, or "".
// One that the call's file really holds is just text.
func (s *secrets) maskIn(call recordings.Call) string {
	for _, mask := range redact.Masks(string(call.Args)) {
		file, err := textfile.Workspace(s.files).Open(call.Effects().Path(), false)
		if err != nil || !strings.Contains(file.Text(), mask) {
			return mask
		}
	}
	return ""
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// maskedDeltas passes a reply's pieces on, less any secret.
func maskedDeltas(secrets *secrets, publish func(Update)) func(Delta) {
	var thought, text *redact.MaskWriter
	return func(delta Delta) {
		if thought == nil || delta.Retry != "" {
			thought = secrets.TextWriter(writerFunc(func(p []byte) { publish(Update{Delta: &Delta{Thought: string(p)}}) }))
			text = secrets.TextWriter(writerFunc(func(p []byte) { publish(Update{Delta: &Delta{Text: string(p)}}) }))
		}
		if delta.Retry != "" || delta.Tool != "" {
			publish(Update{Delta: &Delta{Tool: delta.Tool, Retry: secrets.Text(delta.Retry), Countdown: delta.Countdown}})
		}
		_, _ = thought.Write([]byte(delta.Thought))
		_, _ = text.Write([]byte(delta.Text))
		thought.Release(0)
		text.Release(0)
	}
}

package harness

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"retake/internal/compress"
	"retake/internal/llm"
	"retake/internal/project"
	"retake/internal/realpath"
	"retake/internal/textfile"
	"retake/recordings"
)

//go:embed prompt.txt
var prompt string

// mostInstructions keeps a project's AGENTS.md from filling the window.
const mostInstructions = 32 << 10

// SetModel changes the model from the next step on. Of the settings, the
// prompt, the reminder, the compression policy and the check stay as they are.
func (s *Session) SetModel(m Model, settings recordings.Settings) error {
	s.set(func(*Status) {
		if s.model == nil {
			s.model = m // so that Send works at once
		}
	})
	return s.between(func(context.Context) error {
		was := s.options.Settings
		settings.System, settings.Reminder, settings.Compress, settings.Check = was.System, was.Reminder, was.Compress, was.Check
		s.set(func(*Status) { s.model = m })
		s.scale, s.warnedCut, s.probed = 1, false, false
		return s.configure(settings)
	})
}

func (s *Session) currentModel() Model {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.model
}

// configure completes the settings. They are logged when first used, so that
// merely opening a session changes nothing.
func (s *Session) configure(settings recordings.Settings) error {
	policy, err := compress.ParsePolicy(cmp.Or(settings.Compress, string(compress.Auto)))
	if err != nil {
		return err
	}
	settings.Encoder, settings.Compress, settings.Tools = llm.EncoderVersion, string(policy), nil
	settings.System = strings.TrimSpace(strings.Join(
		[]string{prompt + "\nThe system is " + runtime.GOOS + ".\n", s.projectInstructions(), settings.System}, "\n"))
	for _, tool := range s.tools {
		settings.Tools = append(settings.Tools, tool.Describe())
	}
	if was := s.lastSettings(); was != nil {
		if s.trusted() { // a check runs without approval
			settings.Check = cmp.Or(settings.Check, was.Check)
		}
		if was.Model == settings.Model && was.Provider == settings.Provider {
			keepLearned(&settings, was)
		}
	}
	s.settings, s.logged = settings, nil
	s.set(func(status *Status) { status.Model = settings.Model })
	return nil
}

// lastSettings returns those in force or, after a rewind to the start, the log's newest.
func (s *Session) lastSettings() *recordings.Settings {
	if s.timeline.Settings == nil {
		for _, e := range slices.Backward(s.log.Snapshot().Events) {
			if e.Settings != nil {
				return e.Settings
			}
		}
	}
	return s.timeline.Settings
}

// keepLearned carries over what a server's refusals taught an earlier run.
func keepLearned(settings, was *recordings.Settings) {
	settings.API, settings.ContextWindow = cmp.Or(settings.API, was.API), cmp.Or(settings.ContextWindow, was.ContextWindow)
	for _, quirk := range was.Quirks {
		if !slices.Contains(settings.Quirks, quirk) {
			settings.Quirks = append(slices.Clip(settings.Quirks), quirk)
		}
	}
}

// projectInstructions joins each AGENTS.md from the project's root down to the workspace.
func (s *Session) projectInstructions() string {
	workspace, _ := realpath.Resolve(s.options.Workspace)
	dirs := project.Folders(workspace)
	var parts []string
	for i, dir := range dirs {
		name := strings.Repeat("../", len(dirs)-1-i) + "AGENTS.md"
		if text := s.instructions(dirs[0], filepath.Join(dir, "AGENTS.md"), name); text != "" {
			parts = append(parts, "The project's "+name+":\n\n"+text+"\n")
		}
	}
	return strings.Join(parts, "\n")
}

func (s *Session) instructions(root, path, name string) string {
	text, err := textfile.Read(path)
	if errors.Is(err, textfile.ErrNotUTF8) {
		s.warnings, err = append(s.warnings, err.Error()), nil
	}
	target, _ := filepath.EvalSymlinks(path)
	_, inside := realpath.Within(root, target)
	if err == nil && !inside {
		err = errors.New("it links outside the project")
	}
	switch text = strings.TrimSpace(text); {
	case errors.Is(err, fs.ErrNotExist), err == nil && text == "":
		return ""
	case err != nil:
		s.warnings = append(s.warnings, fmt.Sprintf("%s is left out: %v", name, err))
		return ""
	case len(text) > mostInstructions:
		s.warnings = append(s.warnings, name+" is past the limit of 32 KiB; the model gets its start")
		text = strings.ToValidUTF8(text[:mostInstructions], "") + "\n[The rest is in " + name + ".]"
	}
	return text
}

// logSettings puts the wanted settings in force, if they are not.
func (s *Session) logSettings() error {
	if s.logged != nil && s.logged == s.timeline.Settings {
		return nil
	}
	wanted, _ := json.Marshal(s.settings)
	if inForce, _ := json.Marshal(s.timeline.Settings); string(wanted) != string(inForce) {
		if err := s.record(recordings.Event{Settings: new(s.settings)}); err != nil {
			return err
		}
	}
	s.logged = s.timeline.Settings
	return nil
}

// probeWindow asks the server for the model's window, beside the first request.
func (s *Session) probeWindow() {
	server, can := s.currentModel().(interface {
		ContextWindow(ctx context.Context, model string) (int, error)
	})
	if !can || s.probed || s.settings.ContextWindow > 0 {
		return
	}
	s.probed = true
	model := s.settings.Model
	s.background.Go(func() {
		ctx, cancel := context.WithTimeout(s.life, 10*time.Second)
		defer cancel()
		tokens, err := server.ContextWindow(ctx, model)
		if err != nil || tokens <= 0 {
			return
		}
		s.set(func(*Status) {
			s.deferred = append(s.deferred, func(context.Context) error {
				if s.settings.Model == model && s.settings.ContextWindow == 0 {
					s.settings.ContextWindow, s.logged = tokens, nil
				}
				return nil
			})
		})
	})
}

func (s *Session) contextWindow() int {
	return cmp.Or(s.settings.ContextWindow, compress.DefaultWindow)
}

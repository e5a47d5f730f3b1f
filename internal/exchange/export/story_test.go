package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"retake/internal/secrets/redact"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
)

// A story writes a session, with a real store and workspace.
type story struct {
	*testing.T
	store     recordings.Store
	log       *recordings.Log
	dir       string
	workspace *checkpoint.Workspace
	warnings  []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func begin(t *testing.T, task string) *story {
	t.Helper()
	s := &story{T: t, store: recordings.Store{Dir: t.TempDir()}, dir: t.TempDir()}
	s.log = must(s.store.Create(recordings.Session{Workspace: "/home/dev/app"}))
	s.workspace = checkpoint.Store{Dir: s.store.Dir}.Workspace(s.dir)
	t.Cleanup(func() { _, _ = s.log.Close(), s.workspace.Close() })
	s.files(&recordings.Event{}, "leap.go", "package date\n\nfunc Leap(y int) bool {\n\treturn y%4 == 0\n}\n")
	s.add(recordings.Event{Settings: &recordings.Settings{
		Model: "scripted", System: "You work in /home/dev/app.", ContextWindow: 8192,
		Tools: []recordings.Tool{{
			Name: "shell", Description: "Runs a command.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`),
		}},
	}})
	s.add(recordings.Event{Author: recordings.Human, Message: &recordings.Message{Text: task}})
	return s
}

func (s *story) add(e recordings.Event) *recordings.Event {
	if e.Author == "" {
		e.Author = recordings.Harness
	}
	return must(s.log.Append(e))
}

// files writes pairs of name and content, and checkpoints the step.
func (s *story) files(step *recordings.Event, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if err := os.WriteFile(filepath.Join(s.dir, pair[0]), []byte(pair[1]), 0o600); err != nil {
			s.Fatal(err)
		}
	}
	s.add(recordings.Event{Parent: step.ID, Checkpoint: must(s.workspace.Take(s.Context(), nil))})
}

func shell(command string) recordings.Call {
	return recordings.NewCall("shell", map[string]string{"command": command})
}

func reply(command string) *recordings.Reply {
	return &recordings.Reply{Model: "scripted", Calls: []recordings.Call{shell(command)}, Usage: &recordings.Usage{Input: 100, Output: 10}, Millis: 7}
}

// run adds a model's step that runs a command.
func (s *story) run(command, output string) *recordings.Event {
	return s.step(recordings.Event{Author: recordings.Model, Step: reply(command)}, output)
}

func (s *story) personRuns(command, output string) *recordings.Event {
	return s.step(recordings.Event{Author: recordings.Human, Step: &recordings.Reply{Calls: []recordings.Call{shell(command)}}}, output)
}

// step adds a step of one call. The model gets only the start of a long output.
func (s *story) step(e recordings.Event, output string, gates ...recordings.Event) *recordings.Event {
	step := s.add(e)
	id := e.Step.Calls[0].ID
	for _, gate := range gates {
		gate.Gate.Call = id
		if gate.Gate.Changed != nil {
			gate.Gate.Changed.ID = id
		}
		s.add(gate)
	}
	raw := s.log.NewOutput()
	must(raw.Write([]byte(output)))
	s.add(recordings.Event{Result: &recordings.Result{
		Call: id, State: recordings.Finished, ExitCode: new(0), Sent: output[:min(200, len(output))], Raw: must(raw.Finish()), Millis: 3,
	}})
	s.files(step)
	return step
}

func (s *story) answer(text string, status recordings.Status) {
	s.add(recordings.Event{Author: recordings.Model, Step: &recordings.Reply{Model: "scripted", Text: text}})
	s.add(recordings.Event{Outcome: &recordings.Outcome{Status: status}})
}

// branchBefore starts a branch that leaves out this step, and makes it the current one.
func (s *story) branchBefore(step *recordings.Event, reason recordings.Reason) {
	s.add(recordings.Event{Head: &recordings.Head{Branch: must(s.log.Branch(step.Parent, recordings.Human, reason)).On}})
}

func (s *story) summarise(through int, text string) {
	s.add(recordings.Event{Compaction: &recordings.Compaction{Reason: "window", Summary: &recordings.Summary{Through: through, Text: text}}})
}

func (s *story) mistake(step *recordings.Event) {
	s.add(recordings.Event{Parent: step.ID, Note: &recordings.Note{Mistake: new(true)}})
}

// try exports the session as many times over as asked.
func (s *story) try(format string, o Options, times int) (string, error) {
	var out bytes.Buffer
	o.Store, o.Stdout, o.Version = s.store, &out, "test"
	o.Redactor = must(redact.New(redact.Options{Home: "/home/dev"}))
	o.Warn = func(format string, args ...any) { s.warnings = append(s.warnings, fmt.Sprintf(format, args...)) }
	f := formats[slices.IndexFunc(formats, func(f *Format) bool { return f.Name == format })]
	err := f.Export(func(yield func(*recordings.Recording, error) bool) {
		for i := 0; i < times && yield(s.store.Read(s.log.ID())); i++ {
			continue
		}
	}, times, o)
	return out.String(), err
}

func (s *story) export(format string, filter Filter) string {
	return must(s.try(format, Options{Filter: filter}, 1))
}

func lines[T any](text string) []T {
	var all []T
	for line := range strings.Lines(text) {
		var value T
		must(0, json.Unmarshal([]byte(line), &value))
		all = append(all, value)
	}
	return all
}

// gist is a turn's command, or else its words.
func gist(m message) string {
	if len(m.Calls) == 0 {
		return m.Content
	}
	args := m.Calls[0].Function.Arguments
	return cmp.Or(recordings.Call{Args: args}.Arg("command"), string(args))
}

func want[T any](t testing.TB, got []T, wanted ...T) {
	t.Helper()
	if fmt.Sprintf("%#v", append([]T{}, got...)) != fmt.Sprintf("%#v", append([]T{}, wanted...)) {
		t.Errorf("\n got %#v\nwant %#v", got, wanted)
	}
}

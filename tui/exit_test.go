package tui

import (
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"retake/harness"
	"retake/recordings"
)

func TestEveryExitLeavesTheTerminalSound(t *testing.T) {
	for name, exit := range map[string]struct {
		keys  string
		check func(err error, id string) bool
	}{
		"quit":   {"\x03\x03", func(err error, _ string) bool { return err == nil }},
		"signal": {"/new\r", func(err error, _ string) bool { return errors.Is(err, context.Canceled) }},
		"panic": {"/model\r", func(err error, id string) bool {
			return err != nil && strings.Contains(err.Error(), "retake resume "+id)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &story{T: t, changed: make(chan struct{}, 1)}
			keyboard, tty, err := pty.Open()
			s.must(err)
			defer keyboard.Close()
			defer tty.Close()
			// It has no size, and answers no queries.
			go func() { _, _ = io.Copy(watched{s}, keyboard) }()
			before, err := term.GetState(int(tty.Fd()))
			s.must(err)

			log, err := recordings.Store{Dir: t.TempDir()}.Create(recordings.Session{Workspace: t.TempDir()})
			s.must(err)
			defer log.Close()
			session, err := harness.Open(log, harness.Options{Models: models{}})
			s.must(err)
			defer session.Close()

			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			ended := make(chan error)
			go func() {
				ended <- run(ctx, Options{
					Session: session, Mouse: true, Switch: func(string) { cancel() },
				}, tea.WithInput(tty), tea.WithOutput(tty), tea.WithoutSignalHandler(), tea.WithEnvironment([]string{"TERM=xterm"}))
			}()
			s.TerminalGets("ready")
			_, err = keyboard.WriteString(exit.keys)
			s.must(err)
			if err := <-ended; !exit.check(err, log.ID()) {
				t.Errorf("it ended with: %v", err)
			}
			s.TerminalGets(ansi.ResetModeAltScreenSaveCursor).TerminalGets(ansi.ResetModeMouseButtonEvent).TerminalGets(ansi.ResetModeBracketedPaste)
			if after, _ := term.GetState(int(tty.Fd())); !reflect.DeepEqual(before, after) {
				t.Errorf("the terminal's modes were %v and are %v", before, after)
			}
		})
	}
}

package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"retake/harness/agent"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// An app is what every command works with. All of it is ready when a command's RunE starts.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	agent.Setup
	store recordings.Store

	directory string // as -C gave it
	flags     []flagValue
	started   bool // the command line has been understood
}

func (a *app) start(command *cobra.Command) error {
	if err := cmp.Or(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
		return err
	}
	a.started = true
	return a.enter(a.directory)
}

// enter makes dir the workspace, and reads the settings that hold there.
func (a *app) enter(dir string) error {
	setup, err := agent.Load(dir)
	if err != nil {
		return err
	}
	if a.store.Dir == "" {
		a.store = setup.Store()
	}
	a.Workspace, a.Home, a.Settings, a.Warnings, a.Replay = setup.Workspace, setup.Home, setup.Settings, setup.Warnings, a.replayModel
	for _, flag := range a.flags {
		if err := flag.key.Set(&a.Settings, flag.text); err != nil {
			return usagef("--%s %w", flag.key.Name, err)
		}
	}
	return nil
}

// print writes to stdout, with any escape sequences removed.
func (a *app) print(text string) error {
	_, err := io.WriteString(a.stdout, termtext.Clean(text))
	return err
}

// printf is print for text that is no loss if nobody reads it.
func (a *app) printf(format string, args ...any) { _ = a.print(fmt.Sprintf(format, args...)) }

// warn writes one message to stderr, with any escape sequences removed.
func (a *app) warn(format string, args ...any) {
	_, _ = io.WriteString(a.stderr, "retake: "+termtext.Clean(fmt.Sprintf(format, args...))+"\n")
}

// printJSON writes one line of JSON to stdout.
func (a *app) printJSON(value any) error {
	line, err := termtext.JSONLine(value)
	if err == nil {
		_, err = a.stdout.Write(line)
	}
	return err
}

// confirm asks a question unless yes answers it, and fails if the person
// declines or there is nobody to ask.
func (a *app) confirm(yes bool, question string) error {
	if yes {
		return nil
	}
	if !isTerminal(a.stdin) {
		return usagef("%s There is no terminal to ask on; pass --yes to agree", question)
	}
	_, _ = io.WriteString(a.stderr, termtext.Clean(question)+" [y/N] ")
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return failedf("nothing was done")
	}
	return nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

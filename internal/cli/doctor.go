package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"retake/internal/workspace/sandbox"
	"retake/pty"
)

func init() { register(groupUpkeep, (*app).doctorCommand) }

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the machine and the model, and say how to fix each fault",
		Long: `Doctor checks bash, the terminal, the store, the sandbox and the chosen model.
It sends the model two small requests, and runs nothing that the model writes.
It exits 1 if a check fails.`,
		Example: "  retake doctor\n  retake doctor --provider ollama --model qwen3-coder",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			d := &doctor{app: a, ctx: command.Context()}
			d.checkSettings()
			d.checkBash()
			d.checkTerminal()
			d.checkStore()
			d.checkSandbox()
			d.checkModel()
			if err := d.ctx.Err(); err != nil || d.faults == 0 {
				return err
			}
			return failedf("%d of the checks failed", d.faults)
		},
	}
	a.settingFlags(command, append([]string{"sandbox"}, modelKeys...)...)
	return command
}

// A doctor prints each finding as it is made.
type doctor struct {
	*app
	ctx    context.Context
	faults int
}

// A verdict is the word before a finding. A note is no fault.
type verdict string

const (
	sound  verdict = "ok"
	noted  verdict = "note"
	faulty verdict = "FAIL"
)

func (d *doctor) report(v verdict, subject, format string, args ...any) {
	if d.ctx.Err() != nil {
		return // the finding is only the interruption
	}
	if v == faulty {
		d.faults++
	}
	label, finding := fmt.Sprintf("%-4s  %-9s  ", v, subject), fmt.Sprintf(format, args...)
	if cols, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && isTerminal(d.stdout) {
		finding = hang(finding, len(label), cols)
	}
	d.printf("%s%s\n", label, finding)
}

// hang wraps text that starts at column indent. It breaks only at spaces, so
// that a flag or a path can be copied whole.
func hang(text string, indent, cols int) string {
	var wrapped strings.Builder
	column := indent
	for word := range strings.FieldsSeq(text) {
		switch {
		case column == indent:
		case column+1+len(word) > cols:
			wrapped.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			word = " " + word
		}
		wrapped.WriteString(word)
		column += len(word)
	}
	return wrapped.String()
}

func (d *doctor) checkSettings() {
	for _, warning := range d.Warnings {
		d.report(noted, "settings", "%s", warning)
	}
}

// bashSays runs a command the way that an agent's are run, and returns its last line.
func (d *doctor) bashSays(options pty.Options, command string) (string, error) {
	options.Dir = d.Workspace
	terminals := pty.NewTerminals(options)
	defer terminals.Close()
	shell, err := terminals.Get("")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if _, err := shell.Run(d.ctx, command, 30*time.Second, &out); err != nil {
		return "", err
	}
	text := strings.TrimSpace(out.String())
	return text[strings.LastIndexByte(text, '\n')+1:], nil
}

func (d *doctor) checkBash() {
	version, err := d.bashSays(pty.Options{RC: d.Settings.RC}, `echo; echo "$BASH_VERSION"`)
	first, _, _ := strings.Cut(version, ".")
	switch major, _ := strconv.Atoi(first); {
	case err != nil:
		d.report(faulty, "bash", "%v", err)
	case major == 0:
		d.report(faulty, "bash", "answered %q when asked for its version; check the rc file in your settings", oneLine(version, 60))
	case major < 4:
		d.report(noted, "bash", "%s completes only file names when you take over the shell; put bash 4 or later on PATH", version)
	default:
		d.report(sound, "bash", "%s runs commands in a pty", version)
	}
}

func (d *doctor) checkTerminal() {
	if !isTerminal(d.stdin) || !isTerminal(d.stdout) {
		d.report(noted, "terminal", "there is none here; retake run works without one, but the interface needs it")
		return
	}
	kind := os.Getenv("TERM")
	locale := strings.ToUpper(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	switch cols, rows, _ := term.GetSize(int(os.Stdout.Fd())); {
	case kind == "" || kind == "dumb":
		d.report(noted, "terminal", "TERM is %q, which cannot draw the interface; set it to your terminal's type, such as xterm-256color", kind)
	case cols < 80 || rows < 24:
		d.report(noted, "terminal", "%dx%d is cramped; make the window at least 80x24", cols, rows)
	case !strings.Contains(locale, "UTF"):
		d.report(noted, "terminal", "the locale is not UTF-8, so programs may garble text; set LANG to C.UTF-8")
	default:
		d.report(sound, "terminal", "%s, %dx%d", kind, cols, rows)
	}
}

func (d *doctor) checkStore() {
	dir := d.store.Dir
	if err := tryWriting(dir); err != nil {
		d.report(faulty, "store", "%v; make room or allow writing there, or set RETAKE_HOME to another folder", err)
		return
	}
	ids, err := d.store.IDs()
	if err != nil {
		d.report(faulty, "store", "%v; allow reading there, or set RETAKE_HOME to another folder", err)
		return
	}
	d.report(sound, "store", "%s takes writes; sessions: %d", dir, len(ids))
}

func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "doctor-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, 64<<10))
	return cmp.Or(err, file.Sync(), file.Close())
}

func (d *doctor) checkSandbox() {
	switch err := d.trySandbox(); {
	case err == nil:
		d.report(sound, "sandbox", "bash runs inside bubblewrap")
	case d.Settings.Sandbox:
		d.report(faulty, "sandbox", "%v", err)
	default:
		d.report(noted, "sandbox", "--sandbox would not work: %v", err)
	}
}

func (d *doctor) trySandbox() error {
	box, err := sandbox.New(sandbox.Options{Workspace: d.Workspace})
	if err != nil {
		return err
	}
	defer box.Close()
	said, err := d.bashSays(pty.Options{Wrap: box.Wrap}, "echo inside")
	if err == nil && said != "inside" {
		return fmt.Errorf("bash inside bubblewrap said %q", oneLine(said, 200))
	}
	return err
}

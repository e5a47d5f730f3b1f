package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"retake/internal/view/paint"
	"retake/internal/view/report"
	"retake/internal/view/termtext"
)

// A console prints and asks. What it prints as text has no escape sequences.
type console struct{ stdin, stdout, stderr *os.File }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (c console) interactive() bool { return isTerminal(c.stdin) && isTerminal(c.stdout) }

func (c console) needTerminal(instead string) error {
	if c.interactive() {
		return nil
	}
	return usagef("the interface needs a terminal; without one, use %s", instead)
}

// size is that of stdout, or zero if that is no terminal.
func (c console) size() (cols, rows int) {
	cols, rows, _ = term.GetSize(int(c.stdout.Fd()))
	return max(0, cols), max(0, rows)
}

func (c console) print(text string) error {
	_, err := c.stdout.WriteString(termtext.Clean(text))
	return err
}

// printf is print for text that is no loss if nobody reads it.
func (c console) printf(format string, args ...any) { _ = c.print(fmt.Sprintf(format, args...)) }

// printJSON writes one line of JSON.
func (c console) printJSON(value any) error {
	line, err := termtext.JSONLine(value)
	if err == nil {
		_, err = c.stdout.Write(line)
	}
	return err
}

// page returns the theme and the width for a report on stdout.
func (c console) page() report.Page {
	const widthInPipe = 120
	cols, _ := c.size()
	return report.Page{Theme: paint.NewTheme(nil, false), Width: cmp.Or(cols, widthInPipe)}
}

// printPage writes styled lines, with as much of the style as stdout can show.
func (c console) printPage(lines ...string) error {
	_, err := colorprofile.NewWriter(c.stdout, os.Environ()).Write([]byte(strings.Join(lines, "\n") + "\n"))
	return err
}

// tell writes to stderr.
func (c console) tell(text string) { _, _ = c.stderr.WriteString(termtext.Clean(text)) }

// say writes one message to stderr, under retake's name.
func (c console) say(text string) { c.tell("retake: " + termtext.Clean(text) + "\n") }

func (c console) warn(format string, args ...any) { c.say(fmt.Sprintf(format, args...)) }

// ask returns a line that the person types, in lower case.
func (c console) ask(question string) string {
	c.tell(question)
	answer, _ := bufio.NewReader(c.stdin).ReadString('\n')
	return strings.ToLower(strings.TrimSpace(answer))
}

// confirm asks a question unless yes answers it, and fails if the person
// declines or there is nobody to ask.
func (c console) confirm(yes bool, question string) error {
	if yes {
		return nil
	}
	if !isTerminal(c.stdin) {
		return usagef("%s There is no terminal to ask on; pass --yes to agree", question)
	}
	switch c.ask(question + " [y/N] ") {
	case "y", "yes":
		return nil
	}
	return failedf("nothing was done")
}

// askHidden reads a line without echo, and gives the echo back if it is interrupted.
func (c console) askHidden(ctx context.Context, question string) (answer []byte, err error) {
	fd := int(c.stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	c.tell(question)
	defer c.tell("\n")
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		return typed, err
	case <-ctx.Done():
		_ = term.Restore(fd, state)
		return nil, ctx.Err()
	}
}

func writeIndented(b *strings.Builder, text string) {
	text = strings.TrimSpace(text)
	if text != "" {
		b.WriteString("\n  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n")
	}
}

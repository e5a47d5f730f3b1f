package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// An Editor hands a text to the person's own editor: $VISUAL, $EDITOR or vi.
type Editor struct {
	Text           string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run waits for the editor, and takes the text as it leaves it. After an error, the text is as it was.
func (e *Editor) Run() error {
	file, err := os.CreateTemp("", "retake-*.md")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(e.Text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	command := exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name())
	command.Stdin, command.Stdout, command.Stderr = e.Stdin, e.Stdout, e.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("the editor %s failed: %w; set EDITOR to another", editor, err)
	}
	edited, err := Read(file.Name())
	if err == nil {
		e.Text = edited
	}
	return err
}

package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiff bounds a diff, which is kept in the log.
const maxDiff = 64 << 10

// A Change is a file's next content. [Workspace.Apply] saves it.
type Change struct {
	File *File
	// Lines are where an edit's matches start.
	Lines []int

	text string
	data []byte
}

// Write plans a call of the write tool.
func (w Workspace) Write(args json.RawMessage) (*Change, error) {
	var call struct {
		Path    string
		Content *string
	}
	if err := Decode(args, &call); err != nil {
		return nil, err
	} else if call.Content == nil {
		return nil, errors.New(`"content" is missing; to empty a file, give ""`)
	}
	f, err := w.Open(call.Path, true)
	if err != nil {
		return nil, err
	}
	text := *call.Content
	if f.charset.bom != "" {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	if f.Info == nil {
		if twin := twinOf(f.path); twin != "" {
			return nil, fmt.Errorf("%s would look like another name: %s. Use that, or make this one in the shell", f.Name, twin)
		}
	}
	if err := f.checkStandIns(text); err != nil {
		return nil, err
	}
	return f.change(withLineEnd(text, lineEnd(f.text))), nil
}

// Decode reads a call's arguments, and words any error for the model.
func Decode(args json.RawMessage, into any) error {
	err := json.Unmarshal(args, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		want := "a string"
		switch wrong.Type.Name() {
		case "int":
			want = "a whole number"
		case "bool":
			want = "true or false"
		}
		return fmt.Errorf("%q must be %s", strings.ToLower(wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]), want)
	} else if err != nil {
		return errors.New("the arguments must be a JSON object")
	}
	return nil
}

// checkStandIns refuses text in which the model repeats what it was shown in
// place of a file's bytes. That would match nothing, or destroy them.
func (f *File) checkStandIns(text string) error {
	if strings.Contains(text, "\uFFFD") && !utf8.ValidString(f.text) {
		return fmt.Errorf("%s is %s. Edit the text between them, or use iconv or sed in the shell", f.Name, notUTF8)
	}
	return nil
}

func (f *File) change(text string) *Change {
	return &Change{File: f, text: text, data: f.charset.encode(text)}
}

// Remark returns what the model should know of the change, if anything.
func (c *Change) Remark() string {
	switch {
	case !utf8.ValidString(c.text):
		return "the file is not UTF-8; the new text is, and all other bytes are as they were"
	case !utf8.ValidString(c.File.text) && !c.File.huge():
		return "the file was not UTF-8, and now is"
	}
	return ""
}

// Idle reports whether the file already has this content.
func (c *Change) Idle() bool {
	return c.File.Info != nil && !c.File.huge() && bytes.Equal(c.data, c.File.data)
}

// Diff returns the change as a unified diff, cut short if it is too long for a log.
func (c *Change) Diff() string { return c.diff(maxDiff) }

// WholeDiff returns all of that diff.
func (c *Change) WholeDiff() string { return c.diff(math.MaxInt) }

func (c *Change) diff(limit int) string {
	from := "a/" + strings.TrimPrefix(c.File.Name, "/")
	to := "b" + from[1:]
	switch {
	case c.File.Info == nil:
		from = "/dev/null"
	case c.File.Binary || c.File.huge():
		return fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	return Diff(from, to, c.File.Text(), Plain(c.text), limit)
}

// Diff returns a unified diff, cut at a line's end if it is over limit bytes.
func Diff(fromLabel, toLabel, from, to string, limit int) string {
	diff := udiff.Unified(fromLabel, toLabel, from, to)
	if len(diff) > limit {
		end := strings.LastIndexByte(diff[:limit], '\n') + 1
		diff = fmt.Sprintf("%s\\ %d more lines of diff\n", diff[:end], strings.Count(diff[end:], "\n"))
	}
	return strings.ToValidUTF8(diff, "\uFFFD")
}

package skill

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"retake/internal/workspace/textfile"
	"retake/recordings"
	"retake/tools"
)

const (
	pageBytes = 32 << 10
	mostFiles = 50
)

// Prompt returns the text that offers the skills: their names and descriptions, and no more.
func (set Set) Prompt() string {
	return "When a skill's description fits the task, read it with the skill tool first.\n" + set.list()
}

// Describe says what the model is told of the tool.
func (Set) Describe() recordings.Tool {
	return recordings.Tool{
		Name:        "skill",
		Description: "Read a skill's instructions, or with file, a file in its folder.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"file":{"type":"string"},"offset":{"type":"integer"}},"required":["name"]}`),
	}
}

// Effects needs neither approval nor a sandbox: nothing outside a skill's folder is read.
func (Set) Effects(args json.RawMessage) tools.Effects { return recordings.LoadsSkill.Of(args) }

// Run reads a skill, or a file of it.
func (set Set) Run(_ context.Context, raw json.RawMessage, _ io.Writer) (tools.Result, error) {
	var args struct {
		Name, File string
		Offset     int
	}
	if err := textfile.Decode(raw, &args); err != nil {
		return tools.Result{}, err
	}
	s := set.named(args.Name)
	if s == nil {
		return tools.Result{}, fmt.Errorf("there is no skill %.80q; use a name from the list", args.Name)
	}
	if args.File == "" || args.File == fileName {
		return page(s.Body+"\n"+s.contents(), args.Offset), nil
	}
	text, err := s.read(args.File)
	return page(text, args.Offset), err
}

func (s *Skill) open() (*os.Root, error) {
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	within, err := filepath.Rel(s.root, s.dir)
	if err != nil {
		return nil, err
	}
	return root.OpenRoot(within)
}

func (s *Skill) read(name string) (string, error) {
	folder, err := s.open()
	if err != nil {
		return "", err
	}
	defer folder.Close()
	// Without O_NONBLOCK, opening a FIFO would wait for ever.
	file, err := folder.OpenFile(strings.TrimPrefix(name, s.dir+"/"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", fmt.Errorf("%w; name a file in the skill's folder", err)
	}
	defer file.Close()
	if stat, err := file.Stat(); err != nil || !stat.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", name)
	}
	text, err := textfile.From(file, name)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not text", name)
	}
	return text, err
}

// contents names the skill's other files, if it has any.
func (s *Skill) contents() string {
	folder, err := s.open()
	if err != nil {
		return ""
	}
	defer folder.Close()
	var names []string
	_ = fs.WalkDir(folder.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := path != "." && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case len(names) == mostFiles:
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case !entry.IsDir() && !hidden && path != fileName:
			names = append(names, path)
		}
		return nil
	})
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("\n[Its paths start at %s, which has: %s]\n", s.dir, strings.Join(names, ", "))
}

// page returns as many lines as fit, from line offset on.
func page(text string, offset int) tools.Result {
	var b strings.Builder
	n := 0
	for line := range strings.Lines(text) {
		n++
		if n < offset {
			continue
		}
		if b.Len() > 0 && b.Len()+len(line) > pageBytes {
			return tools.Result{Text: b.String(), Remark: fmt.Sprintf("more: call again with offset=%d", n)}
		}
		if len(line) > pageBytes {
			line = strings.ToValidUTF8(line[:pageBytes], "") + "[…]\n"
		}
		b.WriteString(line)
	}
	return tools.Result{Text: b.String()}
}

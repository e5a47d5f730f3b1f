package todo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"retake/recordings"
	"retake/tools"
)

// Help explains the text of a list, in lines that [Parse] skips.
const Help = `# Delete a step's lines to drop it, move them to reorder, or change them.
#
#   3 # a thought            + $ a new step; a + # line before it is its thought
#   3 $ a command            3! $ a step that may fail
#   3 read {"path":"f"}      3 > words to the user
#
# Messages keep their places. A list with no steps gives up.
`

// The marks of a line. Any other is a tool's name.
const (
	thoughtMark = "#"
	textMark    = ">"
	commandMark = "$"
)

// String writes the list for an editor.
func (list List) String() string {
	var text strings.Builder
	for _, item := range list {
		label := "+"
		if item.Step > 0 {
			label = strconv.Itoa(item.Step)
		}
		if item.MayFail {
			label += "!"
		}
		lines := slices.Concat(marked(thoughtMark, item.Thought), marked(textMark, item.Text))
		for _, call := range item.Calls {
			lines = append(lines, callLine(call))
		}
		if len(lines) == 0 {
			lines = []string{textMark}
		}
		for _, line := range lines {
			fmt.Fprintf(&text, "%-3s %s\n", label, line)
		}
	}
	return text.String()
}

func marked(mark, text string) (lines []string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.TrimSpace(mark+" "+line))
	}
	return lines
}

func callLine(call recordings.Call) string {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(call.Args, &args) // they are always an object
	command := call.Arg("command")
	plain := command != "" && command == strings.TrimSpace(command) && !strings.ContainsFunc(command, unicode.IsControl)
	if plain && len(args) == 1 && call.Tool == Command("").Tool {
		return commandMark + " " + command
	}
	return strings.Join(strings.Fields(call.Tool), "_") + " " + string(call.Args)
}

// Command returns the call that runs a command.
func Command(command string) recordings.Call {
	return recordings.NewCall("shell", map[string]string{"command": command})
}

// Parse reads a list of a branch's steps, as [List.String] writes one.
func Parse(text string, t *recordings.Timeline) (List, error) {
	p := parser{old: Of(t)}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if err := p.read(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	for i := range p.list {
		item := &p.list[i]
		was := p.was(item.Step)
		item.Thought, item.Text = unlessAlike(was.Thought, item.Thought), unlessAlike(was.Text, item.Text)
		if item.Text == "" && len(item.Calls) == 0 && (item.Step == 0 || len(was.Calls) > 0) {
			return nil, fmt.Errorf("%s has neither a call nor words; give it one, or delete its other lines", item.Name())
		}
	}
	return p.list, nil
}

// unlessAlike keeps words that lost only some white space on their way through the editor.
func unlessAlike(was, now string) string {
	if slices.Equal(marked(textMark, was), marked(textMark, now)) {
		return was
	}
	return strings.TrimSpace(now)
}

type parser struct{ old, list List }

func (p *parser) was(step int) Item {
	if step == 0 {
		return Item{}
	}
	return p.old[step-1]
}

func (p *parser) read(line string) error {
	label, line := cutWord(line)
	line = strings.TrimSpace(line)
	item, err := p.item(label)
	if err != nil {
		return err
	}
	mark, rest := cutWord(line)
	switch mark {
	case thoughtMark:
		item.Thought += rest + "\n"
	case textMark:
		item.Text += rest + "\n"
	default:
		call, err := p.call(item, line)
		item.Calls = append(item.Calls, call)
		return err
	}
	return nil
}

func cutWord(line string) (word, rest string) {
	at := strings.IndexAny(line, " \t")
	if at < 0 {
		return line, ""
	}
	return line[:at], line[at+1:]
}

// item returns the one that a line with this label belongs to. A new step ends with its call.
func (p *parser) item(label string) (*Item, error) {
	label, mayFail := strings.CutSuffix(label, "!")
	step, err := strconv.Atoi(label)
	if label != "+" && (err != nil || step < 1 || step > len(p.old)) {
		return nil, fmt.Errorf("%q is no step; start the line with one from 1 to %d, or with + for a new one", label, len(p.old))
	}
	last := len(p.list) - 1
	if last < 0 || p.list[last].Step != step || step == 0 && len(p.list[last].Calls) > 0 {
		if step > 0 && p.list.Has(step) {
			return nil, fmt.Errorf("step %d is in two places; keep its lines together, or start a copy with +", step)
		}
		p.list = append(p.list, Item{Step: step})
	}
	item := &p.list[len(p.list)-1]
	item.MayFail = item.MayFail || mayFail
	return item, nil
}

func (p *parser) call(item *Item, line string) (recordings.Call, error) {
	for _, call := range p.was(item.Step).Calls {
		taken := slices.ContainsFunc(item.Calls, func(c recordings.Call) bool { return c.ID == call.ID })
		if !taken && callLine(call) == line {
			return call, nil
		}
	}
	tool, args := cutWord(line)
	args = strings.TrimSpace(args)
	call := recordings.NewCall(tool, json.RawMessage(cmp.Or(args, "null")))
	switch {
	case tool == commandMark && args == "":
		return call, errors.New("the command is missing")
	case tool == commandMark:
		return Command(args), nil
	case !tools.IsBuiltIn(tool):
		return call, fmt.Errorf("%q is no built-in tool; for a command, write $ and a space first", tool)
	case call.Broken != "":
		return call, fmt.Errorf("the arguments of %s must be one JSON object, on one line", tool)
	}
	return call, nil
}

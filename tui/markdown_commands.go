package tui

import (
	"fmt"
	"slices"
	"strings"

	"retake/harness"
	"retake/internal/context/commands"
)

// ownPrefix reaches a Markdown command that has a built-in one's name.
const ownPrefix = "my:"

// markdownCommands are those that a project or a person has written as files.
type markdownCommands struct{ panes }

func (c markdownCommands) actions(builtIn []action) (actions []action) {
	for _, command := range c.input.written {
		name := command.Name
		if slices.ContainsFunc(builtIn, func(a action) bool { return a.name == name }) {
			name = ownPrefix + name
		}
		run := func(arg string) { c.send(strings.TrimSpace("/"+name+" "+arg), c.refuse) }
		actions = append(actions, action{name, "", 0, run, strings.TrimSuffix(command.Description+" · "+command.Hint, " · ")})
	}
	return actions
}

// load reads the files afresh, since they may have been written in this session.
func (c markdownCommands) load(then func()) {
	workspace, folders := c.session.status.Workspace, c.options.CommandFolders
	c.session.inTurn(func() done {
		set := commands.Find(workspace, folders)
		return func() {
			c.input.written = set
			then()
		}
	})
}

// pointOutBroken adds a notice for each file that cannot be used.
func (c markdownCommands) pointOutBroken() {
	if c.leave != nil { // the parent's screen has done so
		return
	}
	for _, command := range c.input.written {
		if command.Err != nil {
			c.options.Notices = append(c.options.Notices, command.Err.Error())
		}
	}
}

// send gives the model the message that a line stands for. If the line names no command, other gets it.
func (c markdownCommands) send(line string, other func(line string)) {
	name, arg, _ := commands.Split(line)
	c.load(func() {
		command := c.input.written.Named(name)
		if command == nil {
			command = c.input.written.Named(strings.TrimPrefix(name, ownPrefix))
		}
		if command == nil {
			other(line)
			return
		}
		text, err := command.Expand(arg)
		if err != nil {
			c.input.giveBack(line)
			c.fail(err)
			return
		}
		c.timeline.selectEntry(far)
		c.input.send(harness.Send{Text: text, Typed: line}, line)
	})
}

func (c markdownCommands) refuse(line string) {
	name, _, _ := commands.Split(line)
	c.input.giveBack(line)
	c.fail(fmt.Errorf("/%s is no command just now; ? lists them. To send it as text, start with a space", name))
}

// start sends the task that the interface was opened on.
func (c markdownCommands) start(task string) {
	plain := func(string) { c.input.send(harness.Send{Text: task}, task) }
	if _, _, isCommand := commands.Split(task); isCommand {
		c.send(task, plain)
	} else {
		plain(task)
	}
}

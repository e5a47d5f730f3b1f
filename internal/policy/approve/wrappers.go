package approve

import (
	"slices"
	"strings"
)

// A wrapper runs the command that follows its own arguments, and changes only
// its time, its priority or its buffers. Flags that do more are not listed.
type wrapper struct {
	switches, valued string // flags, separated by spaces
	operands         int    // before the command
	assigns          bool   // variables may come before the command
	writes           bool   // so it takes a rule for the command
}

func wrapperNamed(name string) (w wrapper, known bool) {
	switch name {
	case "timeout", "gtimeout":
		w.switches, w.valued, w.operands = "-v --verbose --foreground --preserve-status", "-k --kill-after -s --signal", 1
	case "nice":
		w.valued = "-n --adjustment"
	case "ionice":
		w.switches, w.valued = "-t --ignore", "-c --class -n --classdata"
	case "stdbuf":
		w.valued = "-i --input -o --output -e --error"
	case "time", "/usr/bin/time":
		w.switches = "-p --portability -v --verbose -l"
	case "env", "/usr/bin/env":
		w.assigns = true
	case "nohup":
		w.writes = true // nohup.out
	case "command":
	default:
		return w, false
	}
	return w, true
}

// unwrap returns the command within a wrapper's arguments, and how many of its
// words are assignments. It returns nil unless it is sure.
func (w wrapper) unwrap(args []word) (command []word, assignments int) {
	start := 0
	for start < len(args) && args[start].isFlag() {
		flag := args[start].text
		start++
		if flag == "--" {
			break
		}
		long, _, _ := strings.Cut(flag, "=")
		switch {
		case oneOf(flag, w.valued):
			start++
		case !oneOf(flag, w.switches) && !oneOf(long, w.valued) && !oneOf(flag[:2], w.valued):
			return nil, 0
		}
	}
	start += w.operands
	name := start
	for w.assigns && name < len(args) && strings.Contains(args[name].text, "=") {
		name++
	}
	if name >= len(args) || slices.ContainsFunc(args[:name], func(w word) bool { return w.unknown || w.glob }) {
		return nil, 0
	}
	// Under a wrapper, cd may or may not move the shell.
	if args[name].isFlag() || strings.Contains(args[name].text, "=") || movesShell(args[name].text) {
		return nil, 0
	}
	return args[start:], name - start
}

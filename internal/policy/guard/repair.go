package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/harness"
	"retake/recordings"
)

// Repair mends a call whose meaning is plain: another harness's name for a
// tool or an argument, a number in quotes, JSON in a fence.
type Repair struct{}

// The names that models know from elsewhere, in lower case and without underscores.
var (
	argumentAliases = [][2]string{
		{"command", "cmd script"},
		{"path", "filepath file filename absolutepath targetfile"},
		{"content", "contents text filetext"},
		{"old", "oldstring oldstr oldtext search"},
		{"new", "newstring newstr newtext replace replacement"},
		{"offset", "startline"},
		{"all", "replaceall"},
		{"background", "runinbackground isbackground"},
	}
	directoryAliases = [][2]string{{"workdir", "cwd cd dir dirpath directory workingdir workingdirectory"}}
)

// Name labels the gate's decisions.
func (Repair) Name() string { return recordings.RepairGate }

// Judge never guesses at a call that was cut off, or whose tool the request does not list.
func (Repair) Judge(_ context.Context, m *harness.Moment) harness.Verdict {
	if m.Phase != harness.BeforeCall || m.Call.Cut || m.Call.Via != "" || m.Timeline.Settings == nil {
		return pass
	}
	call, fixes := repair(m.Call, m.Timeline.Settings.Tools)
	if reason := unheeded(call, m.Dir); reason != "" {
		return verdict(recordings.Refuse, "%s", reason)
	} else if len(fixes) == 0 {
		return pass
	}
	return harness.Verdict{Decision: recordings.Change, Call: call, Reason: strings.Join(fixes, "; ")}
}

func repair(call recordings.Call, tools []recordings.Tool) (_ recordings.Call, fixes []string) {
	tool, known := toolMeant(strings.TrimPrefix(call.Tool, "functions."), tools)
	name := tool.Name
	if !known {
		return call, nil
	} else if name != call.Tool {
		fixes = append(fixes, fmt.Sprintf("%s means %s", call.Tool, name))
	}
	var args map[string]json.RawMessage
	if call.Broken != "" {
		fixes = append(fixes, "unwrapped the JSON")
		call.Args = unwrap(call.Broken)
	}
	if json.Unmarshal(call.Args, &args) != nil || args == nil {
		return call, nil
	}
	fixes = append(fixes, repairArguments(args, tool)...)
	if len(fixes) > 0 {
		mended := recordings.NewCall(name, args)
		call.Tool, call.Args, call.Broken, call.Declared = name, mended.Args, mended.Broken, nil
	}
	return call, fixes
}

// toolMeant returns the offered tool that has a name, or else the one tool that does the same.
func toolMeant(given string, tools []recordings.Tool) (recordings.Tool, bool) {
	names := make([]string, len(tools))
	var aliases [][2]string
	for i, tool := range tools {
		names[i] = tool.Name
		if isPlain(tool.Name) && recordings.KindOf(tool.Name) == recordings.KindOf(given) {
			aliases = append(aliases, [2]string{tool.Name, fold(given)})
		}
	}
	if name, known := meant(given, names, aliases); known {
		return tools[slices.Index(names, name)], true
	}
	return recordings.Tool{}, false
}

// isPlain reports whether a tool's arguments mean the same in every harness.
func isPlain(tool string) bool {
	kind := recordings.KindOf(tool)
	return kind == recordings.RunsCommand || kind == recordings.ReadsFile || kind.ChangesFile()
}

func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// unheeded says why a call may not run if it has another harness's argument
// that changes what is done, which the tool would pass over in silence.
func unheeded(call recordings.Call, dir string) string {
	var args map[string]any
	if call.Declared != nil || json.Unmarshal(call.Args, &args) != nil { // a custom tool may heed them
		return ""
	}
	kind := call.Effects().Kind
	for _, given := range slices.Sorted(maps.Keys(args)) {
		name, _ := meant(given, []string{"workdir", "append", "mode"}, directoryAliases)
		value := fmt.Sprint(cmp.Or(args[given], ""))
		switch {
		case kind == recordings.RunsCommand && name == "workdir" && filepath.Clean(value) != "." && filepath.Clean(value) != dir:
			return fmt.Sprintf("shell has no argument %s, and is in %s; start the command with cd", given, dir)
		case kind == recordings.WritesFile && (name == "append" && value == "true" || name == "mode" && (value == "append" || value == "a")):
			return "write cannot append, and would replace the whole file; use edit, or >> in the shell"
		}
	}
	return ""
}

// meant returns the one of names that given stands for.
func meant(given string, names []string, aliases [][2]string) (string, bool) {
	if slices.Contains(names, given) {
		return given, true
	}
	given = fold(given)
	matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return fold(name) != given && !slices.ContainsFunc(aliases, func(alias [2]string) bool {
			return alias[0] == name && slices.Contains(strings.Fields(alias[1]), given)
		})
	})
	if len(matches) != 1 {
		return "", false
	}
	return matches[0], true
}

// unwrap takes an object out of a code fence or a JSON string.
func unwrap(text string) json.RawMessage {
	text = strings.TrimSpace(text)
	var inner string
	if json.Unmarshal([]byte(text), &inner) == nil {
		text = strings.TrimSpace(inner)
	}
	if fenced, ok := strings.CutPrefix(text, "```"); ok && strings.HasSuffix(fenced, "```") {
		text = strings.TrimPrefix(strings.TrimSuffix(fenced, "```"), "json")
	}
	return json.RawMessage(text)
}

func repairArguments(args map[string]json.RawMessage, tool recordings.Tool) (fixes []string) {
	var schema struct{ Properties map[string]struct{ Type any } }
	if json.Unmarshal(tool.Parameters, &schema) != nil {
		return nil
	}
	// What an alias means to a tool from elsewhere is not plain.
	var aliases [][2]string
	if isPlain(tool.Name) {
		aliases = argumentAliases
	}
	names := slices.Collect(maps.Keys(schema.Properties))
	for _, given := range slices.Sorted(maps.Keys(args)) {
		name, known := meant(given, names, aliases)
		if !known || name != given && args[name] != nil {
			continue
		} else if name != given {
			fixes = append(fixes, fmt.Sprintf("%s means %s", given, name))
			args[name] = args[given]
			delete(args, given)
		}
		want, _ := schema.Properties[name].Type.(string)
		if recordings.KindOf(tool.Name) == recordings.RunsCommand && name == "command" {
			want = "command"
		}
		if value := convert(args[name], want); value != nil {
			fixes = append(fixes, fmt.Sprintf("%s is of type %s", name, schema.Properties[name].Type))
			args[name] = value
		}
	}
	return fixes
}

// convert returns a value as the type that is wanted, or nil if it is that
// already or cannot plainly be.
func convert(value json.RawMessage, want string) json.RawMessage {
	var words []string
	if want == "command" && json.Unmarshal(value, &words) == nil && len(words) > 0 {
		return commandLine(words)
	}
	var text string
	if value[0] != '"' || json.Unmarshal(value, &text) != nil {
		return nil
	}
	var inner any
	if json.Unmarshal([]byte(text), &inner) != nil {
		return nil
	}
	fits := false
	switch inner.(type) {
	case float64:
		fits = want == "number" || want == "integer" && !strings.ContainsAny(text, ".eE")
	case bool:
		fits = want == "boolean"
	case []any:
		fits = want == "array"
	case map[string]any:
		fits = want == "object"
	}
	if !fits {
		return nil
	}
	return json.RawMessage(text)
}

// commandLine turns a list of a program and its arguments into a command.
func commandLine(words []string) json.RawMessage {
	line := words[len(words)-1]
	viaShell := len(words) == 3 && words[0] == "bash" && (words[1] == "-c" || words[1] == "-lc")
	if len(words) > 1 && !viaShell {
		if strings.ContainsAny(words[0], " \n") {
			return nil // a list of commands, perhaps
		}
		for i, word := range words {
			quoted, err := syntax.Quote(word, syntax.LangBash)
			if err != nil || strings.Trim(word, "|&;<>") == "" && word != "" {
				return nil // an operator or an argument: there is no telling
			}
			words[i] = quoted
		}
		line = strings.Join(words, " ")
	}
	encoded, _ := json.Marshal(line) // a string always encodes
	return encoded
}

package llm

import (
	_ "embed"
	"encoding/json"
	"strings"

	"retake/recordings"
)

//go:embed text_tools.txt
var textToolsPrompt string

const (
	callOpen      = "<tool_call>"
	callClose     = "</tool_call>"
	resultOpen    = "<tool_response>"
	resultClose   = "</tool_response>"
	functionOpen  = "<function="
	functionClose = "</function>"
)

// systemPrompt returns the prompt, with the tools if they must go as text.
func systemPrompt(s *recordings.Settings) string {
	if !has(s, TextTools) || len(s.Tools) == 0 {
		return s.System
	}
	w := new(writer).put(s.System).put("\n\n").put(textToolsPrompt)
	for _, tool := range s.Tools {
		describe(w.put("{"), tool, "parameters")
		w.put("}\n")
	}
	return strings.TrimSpace(string(w.buf))
}

// TextCalls returns a system prompt and messages as a model that makes its calls as text gets them.
func TextCalls(system string, tools []recordings.Tool) (prompt string, rewrite func(*Message) *Message) {
	return systemPrompt(&recordings.Settings{System: system, Tools: tools, Quirks: []string{TextTools}}), asText
}

// asText rewrites calls and results for a model that knows only words.
func asText(m *Message) *Message {
	if m.Role == Tool {
		return &Message{Role: User, Content: resultOpen + "\n" + m.Content + "\n" + resultClose, Images: m.Images}
	}
	if len(m.Calls) == 0 {
		return m
	}
	w := new(writer).put(m.Content)
	for _, call := range m.Calls {
		w.put("\n" + callOpen + "\n" + `{"name": `).string(call.Tool).put(`, "arguments": ` + object(call.Args) + "}\n" + callClose)
	}
	text := *m
	text.Content, text.Calls = strings.TrimSpace(string(w.buf)), nil
	return &text
}

// recoverCalls takes out the calls that a model wrote as text. They must start
// a line outside any code fence, and end the reply. Anything else is a quotation.
func recoverCalls(text string, s *recordings.Settings) (string, []recordings.Call) {
	var fence string
	at, tries := 0, 0
	for line := range strings.Lines(text) {
		start := strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(start, fence) && strings.Trim(start, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(start, "```"), strings.HasPrefix(start, "~~~"):
			fence = start[:len(start)-len(strings.TrimLeft(start, start[:1]))]
		case opensCall(strings.TrimPrefix(line, " ")) && tries < maxCalls:
			if calls := parseCalls(strings.TrimSpace(text[at:]), s); calls != nil {
				return strings.TrimSpace(text[:at]), calls
			}
			tries++
		}
		at += len(line)
	}
	return text, nil
}

func opensCall(text string) bool {
	return strings.HasPrefix(text, callOpen) || strings.HasPrefix(text, functionOpen)
}

// parseCalls reads calls up to the end of text, or returns nil if prose follows them.
func parseCalls(text string, s *recordings.Settings) (calls []recordings.Call) {
	for opensCall(text) && len(calls) < maxCalls {
		body := strings.TrimSpace(strings.TrimPrefix(text, callOpen))
		var call recordings.Call
		switch {
		case strings.HasPrefix(body, functionOpen):
			call, text = parseFunction(body, s)
		case body == "", body[0] == '{':
			call, text = parseJSONCall(body)
		default:
			return nil
		}
		call.Recovered = !has(s, TextTools)
		calls = append(calls, call)
		text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), callClose))
	}
	// A model that runs on past its call invents the result, which is dropped.
	if text != "" && (!has(s, TextTools) || !strings.HasPrefix(text, resultOpen)) {
		return nil
	}
	return calls
}

// parseJSONCall reads {"name": ..., "arguments": ...}.
func parseJSONCall(text string) (call recordings.Call, rest string) {
	var written struct {
		Name       string `json:"name"`
		Arguments  loose  `json:"arguments"`
		Parameters loose  `json:"parameters"`
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&written) == nil && written.Name != "" {
		return newCall(written.Name, string(written.Arguments+written.Parameters), false), text[decoder.InputOffset():]
	}
	body, rest, closed := strings.Cut(text, callClose)
	call = recordings.NewCall(writtenName(body), struct{}{})
	call.Broken, call.Cut = strings.TrimSpace(callOpen+body), !closed
	return call, rest
}

// writtenName finds the tool's name in a call that is not valid JSON.
func writtenName(text string) string {
	_, after, _ := strings.Cut(text, `"name"`)
	if quoted := strings.SplitN(after, `"`, 3); len(quoted) == 3 {
		return quoted[1]
	}
	return ""
}

// parseFunction reads <function=NAME><parameter=KEY>VALUE</parameter></function>.
func parseFunction(text string, s *recordings.Settings) (call recordings.Call, rest string) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(text, functionOpen), ">")
	args := new(writer).put("{")
	for {
		after, ok := strings.CutPrefix(strings.TrimSpace(rest), "<parameter=")
		key, after, _ := strings.Cut(after, ">")
		value, after, closed := strings.Cut(after, "</parameter>")
		if !ok || !closed {
			break
		}
		// The line ends next to the tags belong to the layout.
		value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		typed := compact([]byte(value))
		if typed != "" && !takesString(s, name, key) {
			args.key(key).put(typed)
		} else {
			args.key(key).string(value)
		}
		rest = after
	}
	other, rest, closed := strings.Cut(rest, functionClose)
	other = strings.TrimSpace(other)
	switch {
	case closed && other == "":
		return newCall(name, string(args.put("}").buf), false), rest
	case closed && len(args.buf) == 1: // Llama puts JSON between the tags
		return newCall(name, other, false), rest
	}
	call = recordings.NewCall(name, struct{}{})
	call.Broken, call.Cut = text[:len(text)-len(rest)], !closed
	return call, rest
}

// takesString reports whether an argument is a string, as all are unless the tool's schema says otherwise.
func takesString(s *recordings.Settings, tool, argument string) bool {
	for _, t := range s.Tools {
		var schema struct {
			Properties map[string]struct{ Type loose }
		}
		if t.Name == tool && json.Unmarshal(t.Parameters, &schema) == nil {
			kind := string(schema.Properties[argument].Type)
			return kind == "" || strings.Contains(kind, "string")
		}
	}
	return true
}

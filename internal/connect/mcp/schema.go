package mcp

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"retake/recordings"
)

type object = map[string]any

// notAtRoot are the keywords for which a provider refuses the whole request if
// they stand at the root of a tool's schema, and those that go with them.
var notAtRoot = []string{"anyOf", "oneOf", "allOf", "enum", "const", "not", "if", "then", "else", "$ref"}

// portable gives a tool a schema that every provider takes: one plain object,
// which accepts all that the server's does. The server still checks each call.
func portable(t recordings.Tool) recordings.Tool {
	var root object
	_ = json.Unmarshal(t.Parameters, &root) // parameters encoded it
	mend(root)
	flat := flattener{root: root, properties: object{}, budget: 1000}
	required := flat.gather(root)
	maps.DeleteFunc(root, func(key string, _ any) bool { return key == "required" || slices.Contains(notAtRoot, key) })
	root["type"], root["properties"] = "object", flat.properties
	if len(required) > 0 {
		root["required"] = required
	}
	t.Parameters, _ = json.Marshal(root)
	t.Description = strings.TrimSpace(strings.Join(append([]string{t.Description}, flat.choices...), "\n"))
	return t
}

// mend gives each array its items, which OpenAI and Gemini insist on, and moves
// to $defs what references would no longer find once the root is flat.
func mend(root object) {
	moved := object{}
	walk(root, func(schema object) {
		isArray := schema["type"] == "array" || has(list(schema["type"]), "array")
		if isArray && schema["items"] == nil {
			schema["items"] = object{}
		}
		ref, _ := schema["$ref"].(string)
		path := strings.Split(ref, "/")
		if len(path) > 1 && path[0] == "#" && slices.Contains(notAtRoot, path[1]) {
			name := strings.Join(path[1:], ".")
			moved[name], schema["$ref"] = resolve(root, ref), "#/$defs/"+name
		}
	})
	if len(moved) > 0 {
		known, _ := root["$defs"].(object)
		maps.Copy(moved, known)
		root["$defs"] = moved
	}
}

// walk visits a schema and those within it, but no value such as a default.
func walk(value any, visit func(object)) {
	for _, item := range list(value) {
		walk(item, visit)
	}
	schema, ok := value.(object)
	if !ok {
		return
	}
	visit(schema)
	for key, inner := range schema {
		switch key {
		case "default", "const", "enum", "examples":
		case "properties", "patternProperties", "$defs", "definitions":
			named, _ := inner.(object)
			walk(slices.Collect(maps.Values(named)), visit)
		default:
			walk(inner, visit)
		}
	}
}

// resolve follows a reference within root. One that leads nowhere allows anything.
func resolve(root object, ref string) object {
	var at any = root
	for _, step := range strings.Split(ref, "/")[1:] {
		i, err := strconv.Atoi(step)
		if err == nil && 0 <= i && i < len(list(at)) {
			at = list(at)[i]
		} else {
			named, _ := at.(object)
			at = named[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	found, ok := at.(object)
	if !ok || !strings.HasPrefix(ref, "#/") {
		return object{}
	}
	return found
}

// A flattener collects the properties of a root's branches.
type flattener struct {
	root       object
	properties object
	choices    []string // for the description: what the flat schema can no longer say
	budget     int      // of schemas to visit, since references can loop
}

// gather adds a schema's properties, and returns those that every call needs.
func (f *flattener) gather(value any) (required []string) {
	schema, ok := value.(object)
	if !ok || f.budget == 0 {
		return nil
	}
	f.budget--
	own, _ := schema["properties"].(object)
	for name, property := range own {
		f.add(name, property)
	}
	for _, name := range list(schema["required"]) {
		if name, ok := name.(string); ok {
			required = append(required, name)
		}
	}
	parts := list(schema["allOf"])
	if ref, ok := schema["$ref"].(string); ok {
		parts = append(slices.Clip(parts), resolve(f.root, ref))
	}
	for _, part := range parts {
		required = append(required, f.gather(part)...)
	}
	f.gather(schema["then"])
	f.gather(schema["else"])
	required = slices.Concat(required, f.choose(list(schema["anyOf"])), f.choose(list(schema["oneOf"])))
	slices.Sort(required)
	return slices.Compact(required)
}

// choose gathers alternatives, and returns what they all require.
func (f *flattener) choose(branches []any) (common []string) {
	var sets []string
	for i, branch := range branches {
		required := f.gather(branch)
		if i == 0 {
			common = slices.Clone(required)
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(required, name) })
		set := "(" + strings.Join(required, ", ") + ")"
		if !slices.Contains(sets, set) {
			sets = append(sets, set)
		}
	}
	if len(sets) > 1 {
		f.choices = append(f.choices, "Give one of these sets of arguments: "+strings.Join(sets, " or ")+".")
	}
	return common
}

// add lets a property that branches define differently have any of their forms.
func (f *flattener) add(name string, property any) {
	known, ok := f.properties[name]
	forms := []any{known}
	merged, _ := known.(object)
	if len(merged) == 1 && merged["anyOf"] != nil {
		forms = slices.Clip(list(merged["anyOf"]))
	}
	switch {
	case !ok:
		f.properties[name] = property
	case !has(forms, property):
		f.properties[name] = object{"anyOf": append(forms, property)}
	}
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func has(values []any, value any) bool {
	return slices.ContainsFunc(values, func(v any) bool { return reflect.DeepEqual(v, value) })
}

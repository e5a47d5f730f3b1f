package mcp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"retake/recordings"
)

// shapes are schemas as generators write them, each with calls that it accepts and one that nothing should.
var shapes = []struct{ name, schema, good, bad, says string }{
	{
		name: "either of two arguments",
		schema: `{"type":"object","properties":{"id":{"type":"integer"},"slug":{"type":"string"}},
			"anyOf":[{"required":["id"]},{"required":["slug"]}]}`,
		good: `{"id":1} {"slug":"a"}`, bad: `{"id":"a"}`, says: "(id) or (slug)",
	},
	{
		name: "a tagged union with references between its branches",
		schema: `{"anyOf":[
			{"type":"object","properties":{"op":{"const":"add"},"tags":{"type":"array"}},"required":["op","tags"],"additionalProperties":false},
			{"type":"object","properties":{"op":{"const":"drop"},"old":{"$ref":"#/anyOf/0/properties/tags"}},"required":["op"]}]}`,
		good: `{"op":"add","tags":[1]} {"op":"drop","old":[]}`, bad: `{"op":"drop","old":3}`, says: "(op, tags) or (op)",
	},
	{
		name: "branches by reference",
		schema: `{"oneOf":[{"$ref":"#/$defs/Cat"},{"$ref":"#/$defs/Dog"}],"$defs":{
			"Cat":{"properties":{"name":{"type":"string"},"lives":{"type":"integer"}},"required":["name"]},
			"Dog":{"properties":{"name":{"type":"string"},"friend":{"$ref":"#/$defs/Cat"}},"required":["name"]}}}`,
		good: `{"name":"a","friend":{"name":"b"}}`, bad: `{"lives":9}`,
	},
	{
		name: "conditions",
		schema: `{"allOf":[{"properties":{"mode":{"enum":["a","b"]}},"required":["mode"]},
			{"if":{"properties":{"mode":{"const":"a"}}},"then":{"properties":{"size":{"type":"number"}},"required":["size"]}}],
			"not":{"required":["x"]}}`,
		good: `{"mode":"b"} {"mode":"a","size":1}`, bad: `{"size":1}`,
	},
	{
		name:   "a root that is a reference, and loops",
		schema: `{"$ref":"#/$defs/A","$defs":{"A":{"properties":{"anyOf":{"type":"string"}},"allOf":[{"$ref":"#"}]}}}`,
		good:   `{}`, bad: `{"anyOf":1}`,
	},
}

func portableSchema(schema []byte) (recordings.Tool, object) {
	var given any
	_ = json.Unmarshal(schema, &given)
	tool := portable(recordings.Tool{Parameters: parameters(given)})
	var root object
	_ = json.Unmarshal(tool.Parameters, &root)
	return tool, root
}

// refused applies the providers' rules for a tool's schema.
func refused(root object) (why string) {
	for _, key := range strings.Fields("oneOf anyOf allOf enum const not") {
		if _, ok := root[key]; ok {
			return key + " at the top level"
		}
	}
	_, ok := root["properties"].(object)
	if !ok || root["type"] != "object" {
		return "no object"
	}
	walk(root, func(schema object) {
		if schema["type"] == "array" && schema["items"] == nil {
			why = "an array without items"
		}
	})
	return why
}

func TestSchemasFitEveryProviderAndKeepTheirMeaning(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			tool, root := portableSchema([]byte(shape.schema))
			if why := refused(root); why != "" {
				t.Fatalf("%s: %s", why, tool.Parameters)
			}
			if !strings.Contains(tool.Description, shape.says) {
				t.Errorf("the description is %q", tool.Description)
			}
			var schema jsonschema.Schema
			must(t, json.Unmarshal(tool.Parameters, &schema))
			resolved, err := schema.Resolve(nil)
			must(t, err)
			for call := range strings.FieldsSeq(shape.good + " " + shape.bad) {
				var args any
				must(t, json.Unmarshal([]byte(call), &args))
				if err := resolved.Validate(args); (err == nil) == (call == shape.bad) {
					t.Errorf("%s gives %v under %s", call, err, tool.Parameters)
				}
			}
		})
	}
}

func FuzzPortable(f *testing.F) {
	for _, shape := range shapes {
		f.Add([]byte(shape.schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		if tool, root := portableSchema(schema); refused(root) != "" {
			t.Errorf("%s: %s", refused(root), tool.Parameters)
		}
	})
}

package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/google/jsonschema-go/jsonschema"

	"retake/recordings"
)

// Func makes a tool of a function. The struct In gives the arguments, by its
// fields' json tags, and their descriptions, by their jsonschema tags. It
// panics if In has no JSON Schema.
func Func[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	parameters, _ := json.Marshal(schema) // a schema always has JSON
	return function[In]{recordings.Tool{Name: name, Description: description, Parameters: parameters}, run}
}

type function[In any] struct {
	described recordings.Tool
	run       func(context.Context, In) (string, error)
}

func (f function[In]) Describe() recordings.Tool { return f.described }

func (f function[In]) Run(ctx context.Context, args json.RawMessage, out io.Writer) (Result, error) {
	var in In
	if err := json.Unmarshal(args, &in); err != nil {
		return Result{}, fmt.Errorf("bad arguments: %w", err)
	}
	text, err := f.run(ctx, in)
	_, _ = io.WriteString(out, text) // an observation takes all
	return Result{}, err
}

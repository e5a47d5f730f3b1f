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
//
// If In has the method Effects() [Effects], the tool is a [Declarer].
func Func[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	parameters, _ := json.Marshal(schema) // a schema always has JSON
	f := function[In]{recordings.Tool{Name: name, Description: description, Parameters: parameters}, run}
	if _, declares := any(new(In)).(effective); declares {
		return declaring[In]{f}
	}
	return f
}

type effective interface{ Effects() Effects }

type declaring[In any] struct{ function[In] }

func (declaring[In]) Effects(args json.RawMessage) Effects {
	var in In
	declared, ok := any(&in).(effective)
	if !ok || json.Unmarshal(args, &in) != nil {
		return Effects{}
	}
	return declared.Effects()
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

package judge

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"retake/recordings"
)

//go:embed judge.txt
var judgePrompt string

// A Kind is a sort of mistake, as a judge is told of it.
type Kind struct {
	Name    recordings.MistakeKind
	Meaning string
}

// Kinds lists what a judge chooses from.
var Kinds = []Kind{
	{recordings.MisreadTask, "misunderstood or ignored a part of the task"},
	{recordings.MisreadOutput, "misread or ignored what it was shown"},
	{recordings.Assumed, "went on a guess or an invented fact, without checking"},
	{recordings.WrongPlan, "chose an approach that could not work"},
	{recordings.WrongChange, "wrote code, text or a calculation that was wrong"},
	{recordings.MisusedTool, "used a tool or a command wrongly"},
	{recordings.StoppedEarly, "stopped, or claimed success, before the work was done"},
	{recordings.Looped, "repeated what had already failed"},
	{recordings.BadLuck, "was let down by a tool or a service"},
	{recordings.OtherMistake, "none of these"},
}

// Meaning explains a kind of mistake. It is empty if there is no such kind.
func Meaning(kind recordings.MistakeKind) string {
	i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == kind })
	if i < 0 {
		return ""
	}
	return Kinds[i].Meaning
}

// ErrUnfounded means that a model kept giving judgements that the recording does not bear out.
var ErrUnfounded = errors.New("the model's judgement cannot be used")

// Judge names the step at which a branch went wrong, with evidence that is in
// that step. The step is 0 if the model sees no mistake.
func (r *Reader) Judge(ctx context.Context, t *recordings.Timeline) (*recordings.Judgement, error) {
	task := judgePrompt
	for _, kind := range Kinds {
		task += fmt.Sprintf("\n%s: %s", kind.Name, kind.Meaning)
	}
	const question, chances = "Which step is the decisive mistake?", 3
	request, reply, err := r.read(ctx, t, task, question)
	for chance := 1; err == nil; chance++ {
		j, fault := parse(reply.Text, t)
		if fault == nil {
			j.Model = nameOf(reply)
			return j, nil
		}
		if chance == chances {
			return nil, fmt.Errorf("%w: %w; try another model", ErrUnfounded, fault)
		}
		again := line{Question: fmt.Sprintf("Your last answer could not be used: %v. %s", fault, question)}.String()
		if j != nil { // the request may have had only notes on that step
			again = stepLine(t.Steps[j.Step], r.Room/12).String() + again
		}
		reply, err = r.send(ctx, task, request+again)
	}
	return nil, err
}

// parse reads a judgement and holds it against the branch. One that names a
// real step is returned even with an error.
func parse(text string, t *recordings.Timeline) (*recordings.Judgement, error) {
	var said struct {
		Step             json.Number
		Kind             recordings.MistakeKind
		Reason, Evidence string
	}
	// Models put words and fences around the object, and the words may have braces.
	for rest := text; said.Reason == ""; rest = rest[1:] {
		start := strings.IndexByte(rest, '{')
		if start < 0 {
			return nil, errors.New("it is no JSON object with a reason and a step's number")
		}
		rest = rest[start:]
		if json.NewDecoder(strings.NewReader(rest)).Decode(&said) != nil {
			said.Step, said.Reason = "", ""
		}
	}
	if said.Step == "" {
		return &recordings.Judgement{Reason: said.Reason}, nil
	}
	n, err := said.Step.Int64()
	if err != nil || n < 1 || n > int64(t.Last().N) {
		return nil, fmt.Errorf("the steps are 1 to %d", t.Last().N)
	}
	j := &recordings.Judgement{Step: int(n), Kind: said.Kind, Reason: said.Reason, Evidence: oneLine(said.Evidence)}
	switch {
	case j.Evidence == "" || !strings.Contains(oneLine(retell(t.Steps[n], math.MaxInt)), j.Evidence):
		return j, fmt.Errorf("its evidence is no passage of the text of step %d", n)
	case Meaning(j.Kind) == "":
		return j, errors.New("its kind is not in the list")
	}
	return j, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

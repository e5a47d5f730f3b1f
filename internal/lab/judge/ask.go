package judge

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"retake/internal/lazy"
	"retake/recordings"
)

//go:embed ask.txt
var askPrompt string

// An Answer is what a model makes of a question about a branch.
type Answer struct {
	Text  string           `json:"answer"`
	Steps []int            `json:"steps"` // those that the text cites and the branch has, in the text's order
	Model string           `json:"model"`
	Usage recordings.Usage `json:"usage"`
}

// Ask answers a question about a branch.
func (r *Reader) Ask(ctx context.Context, t *recordings.Timeline, question string) (Answer, error) {
	_, reply, err := r.read(ctx, t, askPrompt, question)
	if err != nil {
		return Answer{}, err
	}
	text := strings.TrimSpace(reply.Text)
	if text == "" {
		return Answer{}, errors.New("the model gave no answer; ask again, or try another model")
	}
	steps := slices.DeleteFunc(cited(text), func(n int) bool { return n < 1 || n > t.Last().N })
	return Answer{text, steps, nameOf(reply), r.Usage}, nil
}

func nameOf(reply *recordings.Reply) string { return cmp.Or(reply.Model, "a model") }

var (
	citation = lazy.Regexp(`(?i)\bstep[\s*#:]+\d+|\bsteps[\s*#:]+\d+(?:(?:[\s,&–-]|and|or|to|through)+\d+)*`)
	number   = lazy.Regexp(`\d+`)
)

// cited returns the steps that a text names, each once.
func cited(text string) []int {
	steps := []int{}
	for _, digits := range number().FindAllString(strings.Join(citation().FindAllString(text, -1), " "), -1) {
		n, err := strconv.Atoi(digits)
		if err == nil && !slices.Contains(steps, n) {
			steps = append(steps, n)
		}
	}
	return steps
}

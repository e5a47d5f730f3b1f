package harness

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"retake/recordings"
)

//go:embed plan.txt
var planRequest string

const (
	planSource = "plan" // of the messages and of the question
	// The model ticks steps in its text, since a new tool would forfeit the provider's cache.
	planApproval = "I approve this plan, and plan mode is over. Carry it out. " +
		"Once you have done a step, put a line such as [x] 1 in your next reply, beside its calls.\n\n"
)

// A planner asks the model for a plan, and puts that to the person.
type planner struct{ *gatekeeper }

// tell lets the model know that plan mode has begun or ended. That takes a
// message, since a change to the prompt would forfeit the provider's cache.
func (p planner) tell() error {
	planning := p.journal.status.get().Mode == ModePlan && p.options.parent == nil // a child reports, and its parent plans
	if planning == p.journal.timeline.Planning {
		return nil
	}
	stage, text := recordings.PlanDropped, "[Plan mode is over: you may make changes again.]"
	if planning {
		stage, text = recordings.PlanAsked, strings.TrimSpace(planRequest)
	}
	return p.journal.record(recordings.Event{Message: &recordings.Message{Text: text, Source: planSource, Plan: &recordings.Plan{Stage: stage}}})
}

// offer puts the final reply to the person, if it is a plan. There is no
// outcome if the model is to go on. No check runs, since there is no work to judge.
func (p planner) offer(ctx context.Context) (*recordings.Outcome, error) {
	done := &recordings.Outcome{Status: recordings.Done}
	step, status := p.journal.timeline.Last(), p.journal.status.get()
	_, steps := numbered(step.Reply.Text)
	if len(steps) == 0 || len(status.Queued) > 0 || !p.options.canAsk(status) {
		return done, nil
	}
	a, err := p.wait(ctx, &Question{
		ID: step.Event.ID, Phase: AtFinish, Step: step.N, Gate: planSource,
		Reason: "the plan waits for approval", Plan: strings.TrimSpace(step.Reply.Text),
	})
	switch {
	case err != nil:
		return nil, err
	case a.Decision == deserted:
		return p.offer(ctx)
	case a.Decision == recordings.Pass:
		p.leave(a.Mode)
		approval := approvalOf(planApproval + cmp.Or(strings.TrimSpace(a.Plan), strings.TrimSpace(step.Reply.Text)))
		return nil, errors.Join(p.journal.record(approval), p.snapshots.scan(ctx))
	case a.Reason != "":
		return nil, p.journal.record(messageOf(a.Reason))
	}
	return done, nil
}

// leave ends plan mode for the chosen one, or for one that the person has set meanwhile.
func (p planner) leave(chosen Mode) {
	p.journal.status.set(func(status *Status) {
		if status.Mode == ModePlan {
			status.Mode = ModeAsk
		}
		status.Mode = cmp.Or(chosen, status.Mode)
	})
}

// approvalOf returns the event of a person's words that hold a plan.
func approvalOf(text string) recordings.Event {
	text, steps := numbered(strings.ToValidUTF8(text, "\uFFFD"))
	e := messageOf(text)
	e.Message.Plan = &recordings.Plan{Stage: recordings.PlanApproved, Steps: steps}
	return e
}

// numbered returns a plan's steps: its numbered lines that are neither indented
// nor code. It numbers them afresh, since an edit may have left gaps.
func numbered(plan string) (renumbered string, steps []string) {
	var out strings.Builder
	inCode := false
	for line := range strings.Lines(plan) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		}
		from := strings.TrimPrefix(strings.TrimLeft(line, "#* "), "Step ")
		rest := strings.TrimLeft(from, "0123456789")
		mark, step, _ := strings.Cut(rest, " ")
		isNumbered := rest != from && len(from)-len(rest) <= 3 && len(strings.TrimRight(mark, "*")) == 1 && strings.ContainsAny(mark, ".):")
		step = strings.TrimSpace(strings.NewReplacer("**", "", "`", "").Replace(step))
		if isNumbered && step != "" && !inCode && line[0] != ' ' {
			steps = append(steps, step)
			line = fmt.Sprint(strings.TrimSuffix(line, from), len(steps)) + rest
		}
		out.WriteString(line)
	}
	return out.String(), steps
}

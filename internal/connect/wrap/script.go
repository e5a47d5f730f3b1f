package wrap

import (
	"slices"
	"strings"

	"retake/internal/llm"
	"retake/recordings"
)

// A script is one recorded conversation, and how far it has been played.
type script struct {
	rec   *recordings.Recording
	steps []*recordings.Step // by number, up to the last that is to be played
	child string             // its session, if it is a sub-agent's

	played int
	parts  []string // of the last request that was played
	over   bool     // its thread has gone live
}

// next returns the step to play and the parts of its request, or nil at the end.
func (s *script) next() (*recordings.Step, []string) {
	if s.played+1 == len(s.steps) {
		return nil, nil
	}
	step := s.steps[s.played+1]
	return step, partsOf(step.Reply, s.parts)
}

// partsOf returns those of a reply's request, or nil if it is missing or damaged.
func partsOf(reply *recordings.Reply, base []string) []string {
	if reply.Request == nil {
		return nil
	}
	parts, _ := reply.Request.Parts(base)
	return parts
}

// readStored reads a request that the log kept. One that it lacks has no messages.
func readStored(reply *recordings.Reply, parts []string) llm.Request {
	if parts != nil {
		if wire := llm.WireAt(reply.Request.Path); wire != nil {
			if request, _, err := wire.ReadRequest([]byte(strings.Join(parts, ""))); err == nil {
				return request
			}
		}
	}
	return llm.Request{Settings: &recordings.Settings{}}
}

// reply returns a step as it stood after every edit.
func (s *script) reply(step *recordings.Step) recordings.Reply {
	reply, first := *step.Reply, step.Event
	reply.Calls = nil
	for _, action := range step.Actions {
		call := action.Call
		call.Child = 0 // this run has children of its own
		reply.Calls = append(reply.Calls, call)
	}
	for first.Author == recordings.Human {
		earlier := s.rec.Event(first.Replaces)
		if earlier == nil || earlier.Step == nil || earlier.ID >= first.ID {
			break
		}
		first = earlier
	}
	return free(withVisibleThought(reply, first.Step))
}

// free returns a reply that took no time and no money. Its counts stay, since an agent compacts by them.
func free(reply recordings.Reply) recordings.Reply {
	if reply.Usage != nil {
		usage := *reply.Usage
		usage.Cost, reply.Usage = new(0.0), &usage
	}
	reply.Millis = 0
	return reply
}

// cutShort reports that the recording ends in the middle of the agent's work.
func (s *script) cutShort() bool {
	return slices.ContainsFunc(s.steps[len(s.steps)-1].Actions, func(a *recordings.Action) bool {
		return a.Result == nil || a.Result.State == recordings.Stopped || a.Result.State == recordings.Refused
	})
}

// An aside is a recorded request that was no step.
type aside struct {
	*recordings.Aside
	asked string // its last message
}

// asides returns those of the steps that are to be played.
func (s *script) asides() (all []aside) {
	attached := map[recordings.ID][]*recordings.Aside{}
	for _, e := range s.rec.Events {
		if e.Aside != nil && e.Aside.Reply != nil {
			attached[e.Parent] = append(attached[e.Parent], e.Aside)
		}
	}
	var parts []string
	for _, step := range s.steps {
		parts = partsOf(step.Reply, parts)
		for _, a := range attached[step.Event.ID] {
			all = append(all, aside{a, lastWords(readStored(a.Reply, partsOf(a.Reply, parts)))})
		}
	}
	return all
}

func lastWords(request llm.Request) string {
	if len(request.Messages) == 0 {
		return ""
	}
	return request.Messages[len(request.Messages)-1].Content
}

// children returns the scripts of the sub-agents that the steps started.
func (s *script) children() (all []*script) {
	var numbers []int
	for _, step := range s.steps {
		for _, action := range step.Actions {
			if action.Child() > 0 {
				numbers = append(numbers, action.Child())
			}
		}
	}
	named := s.rec.Children()
	for n := 1; ; n++ {
		child, err := s.rec.Child(n)
		if err != nil {
			return all
		}
		// One that no call names may belong to any branch, so only its opening can tell.
		if slices.Contains(numbers, n) || !slices.Contains(named, n) {
			all = append(all, &script{rec: child, steps: child.Timeline("").Steps, child: child.ID})
		}
	}
}

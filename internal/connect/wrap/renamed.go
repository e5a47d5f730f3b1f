package wrap

import (
	"encoding/json"
	"slices"

	"retake/internal/lazy"
	"retake/recordings"
)

// renames has, for each id that the agent gave a command or a sub-agent in the
// recording, the one that it has now. The recorded calls name the old ones.
type renames map[string]string

var (
	givenID = lazy.Regexp(`(?i)\b(?:(?:session|agent|task)[ _]?id|with id)"?[:= ]+"?([\w-]{4,})`)
	anyWord = lazy.Regexp(`[\w-]{4,}`)
)

// learn pairs the ids in a step's recorded results with those in the present ones.
func (r renames) learn(step *recordings.Step, results []recordings.Result) {
	for _, action := range step.Actions {
		at := slices.IndexFunc(results, func(now recordings.Result) bool { return now.Call == action.Call.ID })
		if at < 0 || action.Result == nil {
			continue
		}
		was, is := givenID().FindAllStringSubmatch(action.Result.Sent, -1), givenID().FindAllStringSubmatch(results[at].Sent, -1)
		for i := range min(len(was), len(is)) {
			r[was[i][1]] = is[i][1]
		}
	}
}

// apply returns a reply whose calls have the present ids.
func (r renames) apply(reply recordings.Reply) recordings.Reply {
	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		args := anyWord().ReplaceAllStringFunc(string(call.Args), func(word string) string {
			if now, known := r[word]; known {
				return now
			}
			return word
		})
		if json.Valid([]byte(args)) { // a number may have become a word
			reply.Calls[i].Args = json.RawMessage(args)
		}
	}
	return reply
}

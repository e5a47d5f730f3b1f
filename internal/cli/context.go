package cli

import (
	"cmp"
	"context"
	"iter"

	"github.com/spf13/cobra"

	"retake/internal/context/compress"
	"retake/internal/context/window"
	"retake/internal/llm"
	"retake/internal/view/termtext"
	"retake/recordings"
)

func init() { register(groupLook, (*app).contextCommand) }

func (a *app) contextCommand() *cobra.Command {
	var step int
	var branch string
	command := &cobra.Command{
		Use:   "context SESSION",
		Short: "Print the requests that a session sent, or would have sent",
		Long: `Context prints the body of each request on a branch, one JSON line each, and
checks it against the hash in the log.

With --compress or --context-window, it prints the requests as they would have
been under those settings. No model is asked: where a summary is due, a list of
the steps stands in.`,
		Example: `  retake context last --step 12 | jq .messages
  retake context trajectory.json --compress lean`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			rec, err := a.readBranch(args[0], branch)
			if err != nil {
				return err
			}
			a.pointToAttempts(rec, branch)
			t, given := rec.Timeline(branch), command.Flags().Changed
			switch {
			case !given("step"):
			case step < 1 || step > t.Last().N:
				return usagef("there is no step %d; this branch has %d", step, t.Last().N)
			case !compress.Requested(t.Steps[step].Event):
				return usagef("step %d was a person's, so no request was sent for it", step)
			}
			if !given("compress") && !given("context-window") {
				return a.printRequests(command.Context(), sentRequests(rec, t.Tip), step, t)
			}
			recorded := cmp.Or(t.Settings, &recordings.Settings{})
			policy, tokens := a.Settings.Compress, a.Settings.ContextWindow
			if !given("compress") {
				policy = cmp.Or(recorded.Compress, policy)
			}
			if !given("context-window") {
				tokens = cmp.Or(recorded.ContextWindow, tokens)
			}
			return a.printRequests(command.Context(), compress.Replay(command.Context(), rec, t.Tip, compress.Policy(policy), tokens), step, nil)
		},
	}
	command.Flags().IntVar(&step, "step", 0, "print only the request that step `N` answered")
	command.Flags().StringVar(&branch, "branch", "", "follow this `BRANCH` (default: the current one)")
	a.settingFlags(command, "compress", "context-window")
	reword(command, "compress", "replay under this compression `POLICY`: auto, lean or off")
	reword(command, "context-window", "replay with a window of this many `TOKENS`")
	return command
}

func sentRequests(rec *recordings.Recording, tip *recordings.Event) iter.Seq2[llm.Request, error] {
	return func(yield func(llm.Request, error) bool) {
		for e, w := range new(window.Window).Walk(rec, tip) {
			if compress.Requested(e) && !yield(w.Request(), nil) {
				return
			}
		}
	}
}

// printRequests prints the request for one step, or for all if step is 0, and
// checks each against its hash in the timeline, if there is one.
func (a *app) printRequests(ctx context.Context, requests iter.Seq2[llm.Request, error], step int, hashes *recordings.Timeline) error {
	var encoder llm.Encoder
	var altered []int
	for request, err := range requests {
		if err = cmp.Or(ctx.Err(), usage(err)); err != nil {
			return err
		}
		if request.Step < step {
			continue
		}
		body := encoder.Encode(request)
		if hashes != nil {
			if hash := hashes.Steps[request.Step].Reply.RequestHash; hash != "" && hash != llm.Hash(body) {
				altered = append(altered, request.Step)
			}
		}
		if _, err := a.stdout.Write(termtext.EscapeJSON(string(body) + "\n")); err != nil {
			return err
		}
		if request.Step == step {
			break
		}
	}
	if len(altered) > 0 {
		return failedf("%d request(s) differ from what was sent, the first at step %d; the log was edited or damaged", len(altered), altered[0])
	}
	return nil
}

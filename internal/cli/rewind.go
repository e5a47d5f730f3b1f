package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"retake/harness"
	"retake/internal/connect/socket"
	"retake/internal/view/paint"
	"retake/internal/view/termtext"
	"retake/recordings"
)

func init() { register(groupDebug, (*app).rewindCommand) }

func (a *app) rewindCommand() *cobra.Command {
	var target harness.Target
	var yes, dryRun, filesOnly, conversationOnly bool
	command := &cobra.Command{
		Use:   "rewind SESSION --to N",
		Short: "Put the files and the conversation back to just after a step",
		Long: `Rewind puts the workspace back to just after step N, and starts a branch there.
Step 0 is the start. With --branch alone, it returns to that branch's end.

It takes back what the session did, its commits and staging too, and keeps what
was changed outside it. It shows what will change and asks first.

The present is saved, so a rewind can be undone, and nothing is deleted or
overwritten unless a checkpoint holds it.`,
		Example:           "  retake rewind last --to 3\n  retake rewind last --branch b1",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, args []string) error {
			switch stepGiven := command.Flags().Changed("to"); {
			case !stepGiven && target.Branch == "":
				return usagef("say where to go: --to N for a step, or --branch ID for the end of a branch; retake show %s lists them", args[0])
			case !stepGiven:
				target.Step = harness.Tip
			case target.Step < 0:
				return usagef("there is no step %d; step 0 is the start", target.Step)
			}
			if filesOnly {
				target.Scope = harness.FilesOnly
			} else if conversationOnly {
				target.Scope = harness.ConversationOnly
			}
			return a.rewind(command.Context(), args[0], target, yes, dryRun)
		},
	}
	flags := command.Flags()
	flags.IntVar(&target.Step, "to", 0, "go to just after step `N`")
	flags.StringVar(&target.Branch, "branch", "", "go to this `BRANCH`")
	flags.BoolVar(&filesOnly, "files-only", false, "keep the conversation as it is")
	flags.BoolVar(&conversationOnly, "conversation-only", false, "keep the files as they are")
	flags.BoolVar(&target.Exact, "exact", false, "also take back what was changed in files outside the session")
	flags.BoolVar(&dryRun, "dry-run", false, "only show what would change")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.MarkFlagsMutuallyExclusive("files-only", "conversation-only")
	command.MarkFlagsMutuallyExclusive("exact", "conversation-only")
	return command
}

func (a *app) rewind(ctx context.Context, name string, target harness.Target, yes, dryRun bool) (err error) {
	if dryRun && a.isFile(name) {
		id, giveBack, err := a.borrowFile(name)
		defer giveBack()
		if err != nil {
			return err
		}
		name = id
	}
	id, err := a.stored(name)
	if err != nil {
		return err
	}
	rec, err := a.store.Read(id)
	if err != nil {
		return err
	}
	if err := a.revisit(rec, !yes || dryRun); err != nil {
		return err
	}
	session, leave, err := a.reach(ctx, rec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, leave()) }()

	result, err := session.Do(ctx, harness.PreviewRewind{Target: target})
	if err != nil {
		return usage(err)
	}
	preview := result.Preview
	a.printf("%s", describePreview(preview))
	if dryRun {
		return nil
	}
	what := paint.Plural(len(preview.Changes), "path")
	if len(preview.Git) > 0 {
		what += " and git"
	}
	question := fmt.Sprintf("Change %s in %s?", what, a.Workspace)
	if err := a.confirm(yes || preview.Empty(), question); err != nil {
		return err
	}
	target.Previewed = preview.Digest
	if _, err := session.Do(ctx, harness.Rewind{Target: target}); err != nil {
		return inputFault(err)
	}
	after, err := a.store.Read(id)
	if err != nil {
		return err
	}
	for _, e := range after.Events[len(rec.Events):] {
		if e.Notice != nil {
			a.printf("%s\n", termtext.Reveal(e.Notice.Text))
		}
	}
	now := after.Timeline("")
	a.printf("session %s is at step %d, on branch %s\n", id, now.Last().N, now.Branch)
	if now.Branch != rec.Head() {
		a.printf("undo with: retake rewind %s --branch %s\n", id, rec.Head())
	}
	return nil
}

// reach returns the session that works on a recording's current branch: the one
// that is running, or else one with no model.
func (a *app) reach(ctx context.Context, rec *recordings.Recording) (_ harness.Client, leave func() error, _ error) {
	client, err := socket.Dial(ctx, a.store, rec.ID, rec.Head())
	if !errors.Is(err, socket.ErrNotRunning) {
		return client, client.Close, err
	}
	log, err := socket.Join(a.store, rec.ID)
	if err != nil {
		return nil, nil, err
	}
	session, err := harness.Open(log, harness.Options{Workspace: a.Workspace, Store: a.store.Dir})
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	return session, func() error { return errors.Join(session.Close(), log.Close()) }, nil
}

func describePreview(preview harness.Preview) string {
	const shown = 200
	verbs := map[string]string{"added": "create", "changed": "change", "deleted": "delete"}
	var text strings.Builder
	for _, change := range preview.Changes[:min(len(preview.Changes), shown)] {
		fmt.Fprintf(&text, "  %s  %s\n", verbs[change.Kind], strings.ReplaceAll(termtext.Reveal(change.Path), "\n", "␊"))
	}
	if more := len(preview.Changes) - shown; more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	for _, note := range preview.Notes() {
		text.WriteString(termtext.Reveal(note) + "\n")
	}
	if preview.Kept > 0 {
		text.WriteString("To take back outside changes too, add --exact.\n")
	}
	if len(preview.Changes) > 0 {
		text.WriteString("What the steps did outside the workspace is not undone.\n")
	}
	return text.String()
}

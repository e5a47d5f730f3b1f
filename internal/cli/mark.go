package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/connect/socket"
	"retake/recordings"
)

type markCmd struct {
	*env
	accept, reject bool
	branch         string
}

func newMark(e *env) *cobra.Command {
	c := &markCmd{env: e}
	command := &cobra.Command{
		Use:   "mark SESSION --accept|--reject",
		Short: "Accept or reject a branch's work",
		Long: `Mark gives a branch your verdict, which overrules the check's. A doubted pass,
such as one that needs the model's changes to the tests, earns no reward until
you accept it.`,
		Example: "  retake mark last --branch b3 --accept",
		Args:    cobra.ExactArgs(1),
		RunE:    c.run,
	}
	command.Flags().BoolVar(&c.accept, "accept", false, "count it as a pass")
	command.Flags().BoolVar(&c.reject, "reject", false, "count it as a failure")
	command.Flags().StringVar(&c.branch, "branch", "", "mark this `BRANCH` (default: the current one, or the one attempt in doubt)")
	return command
}

func (c *markCmd) run(_ *cobra.Command, args []string) (err error) {
	if c.accept == c.reject {
		return usagef("give either --accept or --reject")
	}
	status, verb := recordings.Passed, "accepted"
	if c.reject {
		status, verb = recordings.Failed, "rejected"
	}
	id, err := c.sessions.id(args[0], toAlter)
	if err != nil {
		return err
	}
	log, err := socket.Join(c.sessions.store, id)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, log.Close()) }()
	t, err := branchToMark(log.Snapshot(), c.branch)
	if err != nil {
		return err
	}
	verdict := *t.Outcome
	verdict.Status, verdict.Reason, verdict.Reward, verdict.Changed = status, verb+" by a person", nil, nil
	if _, err := log.Append(recordings.Event{On: t.Branch, Author: recordings.Human, Outcome: &verdict}); err != nil {
		return err
	}
	c.printf("%s branch %s of session %s; its outcome was %s\n", verb, t.Branch, id, t.Outcome.Status)
	return log.Sync()
}

func branchToMark(rec *recordings.Recording, branch string) (*recordings.Timeline, error) {
	if err := checkBranch(rec.ID, rec, branch); err != nil {
		return nil, err
	}
	t := rec.Timeline(branch)
	if t.Outcome != nil {
		return t, nil
	}
	doubted := slices.DeleteFunc(rec.Branches(), func(other string) bool {
		outcome := rec.Timeline(other).Outcome
		return outcome == nil || outcome.Status != recordings.Doubted
	})
	switch {
	case branch != "" || len(doubted) == 0:
		return nil, usagef("branch %s has no outcome to overrule; name one that has with --branch, as retake stats %s --branch all lists them", t.Branch, rec.ID)
	case len(doubted) > 1:
		return nil, usagef("branches %s are in doubt; name one with --branch", strings.Join(doubted, ", "))
	}
	return rec.Timeline(doubted[0]), nil
}

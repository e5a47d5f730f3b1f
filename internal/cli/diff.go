package cli

import (
	"github.com/spf13/cobra"

	"retake/internal/lab/analysis"
	"retake/internal/workspace/checkpoint"
	"retake/recordings"
	"retake/tui"
)

func init() { register(groupLook, (*app).diffCommand) }

func (a *app) diffCommand() *cobra.Command {
	var asJSON, asText, unfold bool
	command := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two sessions or branches, step by step",
		Long: `Diff aligns the steps of two sessions, so that one insertion shifts nothing,
and shows where they first part and how their files and costs differ.
A and B are each a SESSION or a SESSION:BRANCH.

On a terminal it opens side by side; in a pipe, or with --text, it prints.`,
		Example:           "  retake diff last:b1 last:b2",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, names []string) error {
			first, err := a.readSide(names[0])
			if err != nil {
				return err
			}
			second, err := a.readSide(names[1])
			if err != nil {
				return err
			}
			if !asJSON && !asText && !unfold && isTerminal(a.stdin) && isTerminal(a.stdout) {
				return tui.Compare(command.Context(), a.screenOptions(), first.Recording, first.Branch, second.Recording, second.Branch)
			}
			c := analysis.Compare(first, second, checkpoint.Store{Dir: a.store.Dir}.Changes)
			if asJSON {
				return a.printJSON(diffJSONOf(c))
			}
			return a.printPage(a.page().Diff(c, sideName(first), sideName(second), unfold)...)
		},
	}
	command.Flags().BoolVar(&asText, "text", false, "print, even on a terminal")
	command.Flags().BoolVar(&unfold, "unfold", false, "print, and show the steps that are the same too")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

type diffJSON struct {
	A          analysis.Stats          `json:"a"`
	B          analysis.Stats          `json:"b"`
	Divergence *pairJSON               `json:"first_divergence"`
	Steps      []pairJSON              `json:"steps"`
	ChangedByA []string                `json:"changed_only_by_a"`
	ChangedByB []string                `json:"changed_only_by_b"`
	Workspace  []recordings.FileChange `json:"workspace"`
}

type pairJSON struct {
	A        *int              `json:"a"`
	B        *int              `json:"b"`
	Relation analysis.Relation `json:"relation"`
}

func diffJSONOf(c *analysis.Comparison) diffJSON {
	number := func(step *recordings.Step) *int {
		if step == nil {
			return nil
		}
		return &step.N
	}
	d := diffJSON{A: c.A, B: c.B, Steps: []pairJSON{}, ChangedByA: c.ChangedByA, ChangedByB: c.ChangedByB, Workspace: c.Workspace}
	for _, pair := range c.Pairs {
		d.Steps = append(d.Steps, pairJSON{number(pair.A), number(pair.B), pair.Relation})
	}
	if c.Divergence >= 0 {
		d.Divergence = &d.Steps[c.Divergence]
	}
	return d
}

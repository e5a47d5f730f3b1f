package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"retake/internal/exchange/export"
	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
)

func init() { register(groupLook, (*app).statsCommand) }

func (a *app) statsCommand() *cobra.Command {
	var asJSON, all bool
	var branch string
	command := &cobra.Command{
		Use:   "stats [SESSION[:BRANCH]...]",
		Short: "Sum up sessions: steps, time, tokens, cost, loops, files",
		Long: `Stats sums up one session, with a chart of its context by step, or sets many
in a table with their totals. With no session it takes the last.`,
		Example: `  retake stats
  retake stats 7f3a:b1 7f3a:b2
  retake stats --all --branch all --json`,
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, names []string) (err error) {
			switch {
			case all && len(names) > 0:
				return usagef("give either --all or sessions, not both")
			case all:
				if names, err = a.everySession(); err != nil {
					return err
				}
			}
			if len(names) == 0 {
				names = []string{"last"}
			}
			return a.stats(command.Context(), names, branch, asJSON)
		},
	}
	command.Flags().BoolVar(&all, "all", false, "take every stored session")
	command.Flags().StringVar(&branch, "branch", "", "take this `BRANCH` of each session, or with all, each that has steps")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func (a *app) stats(ctx context.Context, args []string, branch string, asJSON bool) error {
	var all []analysis.Stats
	var names []string
	for _, name := range args {
		if err := ctx.Err(); err != nil {
			return err
		}
		side, err := a.readSide(name)
		if err != nil {
			return err
		}
		if side.Branch == "" && branch != export.AllBranches {
			if err := checkBranch(side.Recording, branch); err != nil {
				return err
			}
			side.Branch = branch
		}
		for _, side.Branch = range branchesOf(side, branch == export.AllBranches) {
			all, names = append(all, analysis.Measure(side.Recording, side.Branch)), append(names, sideName(side))
		}
	}
	page := a.page()
	switch {
	case asJSON:
		return a.printJSON(map[string]any{"sessions": all, "total": analysis.Total(all)})
	case len(all) > 1:
		return a.printPage(page.Table(all, names)...)
	}
	title := page.Join(page.Accent.Render(paint.OneLine(names[0])), paint.Bold.Render(paint.OneLine(all[0].Task)))
	return a.printPage(append([]string{paint.Cut(title, page.Width), ""}, page.Stats(all[0])...)...)
}

// branchesOf returns the branch that a side names or, with every, all that have
// steps. So too where the current one has none, as after retake try.
func branchesOf(side analysis.Side, every bool) []string {
	idle := func(branch string) bool { return side.Recording.Timeline(branch).Last().N == 0 }
	if side.Branch == "" && (every || idle("")) {
		if worked := slices.DeleteFunc(slices.Clone(side.Recording.Branches()), idle); len(worked) > 0 {
			return worked
		}
	}
	return []string{side.Branch}
}

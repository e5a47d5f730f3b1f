package cli

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
	"retake/internal/view/termtext"
	"retake/recordings"
)

func init() { register(groupLook, (*app).grepCommand) }

type grepOptions struct {
	analysis.Query
	ignoreCase, fixed, raw, list, asJSON bool
}

func (a *app) grepCommand() *cobra.Command {
	var o grepOptions
	command := &cobra.Command{
		Use:   "grep PATTERN [SESSION...]",
		Short: "Search all recordings",
		Long: `Grep prints the lines that match a regular expression, from every branch of
every stored session, or of those named. It exits 1 if there are none.`,
		Example: `  retake grep -i 'permission denied' --in result
  retake stats $(retake grep -l 'git push')`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if err := o.compile(args[0]); err != nil {
				return err
			}
			names := args[1:]
			if len(names) == 0 {
				if names, err = a.everySession(); err != nil {
					return err
				}
			}
			return a.grep(command.Context(), names, o)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&o.ignoreCase, "ignore-case", "i", false, "match either case")
	flags.BoolVarP(&o.fixed, "fixed-strings", "F", false, "take the pattern as plain text")
	flags.BoolVarP(&o.list, "list", "l", false, "print only the ids of the sessions that match")
	flags.StringSliceVar(&o.Parts, "in", nil, "search only these `PARTS`: "+strings.Join(analysis.Parts(), ", "))
	flags.BoolVar(&o.raw, "raw", false, "search the full output of calls, not only what the model was sent")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	command.MarkFlagsMutuallyExclusive("list", "json")
	return command
}

func (o *grepOptions) compile(pattern string) (err error) {
	for _, part := range o.Parts {
		if !slices.Contains(analysis.Parts(), part) {
			return usagef("--in takes %s, not %q", strings.Join(analysis.Parts(), ", "), part)
		}
	}
	if o.fixed {
		pattern = regexp.QuoteMeta(pattern)
	}
	if o.ignoreCase {
		pattern = "(?i)" + pattern
	}
	if o.Pattern, err = regexp.Compile(pattern); err != nil {
		return usagef("%w; pass -F to search for it as plain text", err)
	}
	return nil
}

func (a *app) grep(ctx context.Context, names []string, o grepOptions) (err error) {
	page, found, all := a.page(), false, []analysis.Match{}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		rec, err := a.read(name)
		if err != nil {
			return err
		}
		if o.raw {
			o.Lines = rawLinesOf(rec)
		}
		var matches []analysis.Match
		for match := range analysis.Grep(rec, o.Query) {
			if matches = append(matches, match); o.list {
				break
			}
		}
		switch {
		case len(matches) == 0:
			continue
		case o.asJSON:
			all = append(all, matches...)
		case o.list:
			err = a.printPage(paint.OneLine(rec.ID))
		case isTerminal(a.stdout):
			err = a.printPage(page.Matches(rec, matches, o.Pattern)...)
		default:
			err = a.printPage(matchLines(matches)...)
		}
		if found = true; err != nil {
			return err
		}
	}
	if o.asJSON {
		err = a.printJSON(all)
	}
	if err == nil && !found {
		return exitError{status: exitFailed}
	}
	return err
}

// rawLinesOf falls back on the sent text where the raw output is not at hand.
func rawLinesOf(rec *recordings.Recording) func(*recordings.Result) iter.Seq[string] {
	return func(result *recordings.Result) iter.Seq[string] {
		return func(yield func(string) bool) {
			raw, err := rec.Open(result)
			if err != nil {
				strings.Lines(result.Sent)(yield)
				return
			}
			defer raw.Close()
			for line, err := range termtext.Lines(raw) {
				if err != nil || !yield(line) {
					return
				}
			}
		}
	}
}

func matchLines(matches []analysis.Match) []string {
	var lines []string
	for _, m := range matches {
		lines = append(lines, termtext.Clean(fmt.Sprintf("%s:%s:%d:%s:%s", m.Session, m.Branch, m.Step, m.Part, m.Line)))
	}
	return lines
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/exchange/export"
	"retake/internal/release"
	"retake/internal/secrets/redact"
	"retake/internal/view/termtext"
	"retake/recordings"
)

func init() { register(groupData, (*app).exportCommand) }

type exportFlags struct {
	export.Options
	format   string
	all      bool
	patterns []string
	noRedact bool
	scratch  scratchFlags
}

func (a *app) exportCommand() *cobra.Command {
	var f exportFlags
	var names []string
	long := "Export writes sessions for other programs and for people. Secrets are redacted.\n\nFormats:"
	for _, format := range export.Formats() {
		names = append(names, format.Name)
		long += fmt.Sprintf("\n  %-7s %s", format.Name, format.About)
	}
	command := &cobra.Command{
		Use:   "export SESSION... --format FORMAT",
		Short: "Write sessions as a page, a patch, a bundle or training data",
		Long:  long,
		Example: `  retake export last --format html -o session.html
  retake export last --format patch | git apply
  retake export --all --format sft --outcome passed --drop-loops -o train.jsonl`,
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, sessions []string) error {
			at := slices.Index(names, f.format)
			if at < 0 {
				return usagef("--format must be one of: %s", strings.Join(names, ", "))
			}
			return a.export(command, export.Formats()[at], sessions, f)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&f.format, "format", "f", "", "the `FORMAT` to write")
	flags.StringVarP(&f.Path, "output", "o", "", "write to this `PATH`, a file or a folder, and not to stdout")
	flags.BoolVar(&f.all, "all", false, "take every stored session")
	flags.StringVar(&f.Branch, "branch", "", "take this `BRANCH` of each session, or all")
	flags.StringSliceVar(&f.Outcomes, "outcome", nil, "take only branches that ended with this `STATUS`, such as passed")
	flags.StringVar(&f.Author, "author", "", "take only steps by `WHO`: human, model, or a model's name")
	flags.StringSliceVar(&f.Tags, "tag", nil, "take only sessions with this `TAG`")
	flags.BoolVar(&f.NoLoops, "drop-loops", false, "leave out branches that went round in a loop")
	flags.BoolVar(&f.Dedupe, "drop-duplicates", false, "teach a step once, though forks or attempts repeat it")
	flags.BoolVar(&f.NoTimings, "drop-timings", false, "leave out times and durations")
	flags.StringArrayVar(&f.patterns, "redact", nil, "also redact what matches this `REGEX`")
	flags.BoolVar(&f.noRedact, "no-redact", false, "leave secrets in")
	flags.StringVar(&f.Task.Check, "check", "", "for a task: test with this `COMMAND`, and not the session's check")
	flags.StringVar(&f.Task.Image, "image", export.DefaultImage, "for a task: build its environment on this `IMAGE`")
	f.scratch.addTo(a, command)
	command.MarkFlagsMutuallyExclusive("redact", "no-redact")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return command
}

func (a *app) export(command *cobra.Command, format *export.Format, names []string, f exportFlags) (err error) {
	if f.all == (len(names) > 0) {
		return usagef("name the sessions to export, such as last, or else pass --all")
	}
	if err := checkOutcomes(f.Outcomes); err != nil {
		return err
	}
	if f.Path == "-" {
		f.Path = ""
	}
	for _, name := range names {
		in, inErr := os.Stat(name)
		if out, err := os.Stat(f.Path); err == nil && inErr == nil && os.SameFile(in, out) {
			return usagef("-o would overwrite %s, which is being exported; name another file", name)
		}
	}
	f.Store, f.Stdout, f.Version, f.Warn = a.store, a.stdout, release.Version(), a.warn
	f.Task.TryCheck = a.checkTrier(command.Context(), f.scratch)
	if f.Path == "" && isTerminal(a.stdout) {
		if format.Binary {
			return usagef("a %s is not for a terminal; name a file with -o", format.Name)
		}
		var shown bytes.Buffer // a patch holds files as they are, escapes too
		f.Stdout = &shown
		defer func() { a.printf("%s", &shown) }()
	}
	secrets := redact.Options{Only: true}
	if !f.noRedact {
		secrets = a.secrets(f.patterns)
		secrets.Home, _ = os.UserHomeDir() // without one, there is no name to hide
	}
	if f.Redactor, err = redact.New(secrets); err != nil {
		return usage(err)
	}
	if f.all {
		infos, err := a.store.List()
		if err != nil {
			return err
		}
		for _, info := range slices.Backward(infos) {
			names = append(names, info.ID)
		}
	}
	err = format.Export(func(yield func(*recordings.Recording, error) bool) {
		for _, name := range names {
			if err := command.Context().Err(); err != nil {
				yield(nil, err)
				return
			}
			rec, err := a.read(name)
			if err == nil && format.OneBranch() {
				a.pointToAttempts(rec, f.Branch)
			}
			if !yield(rec, err) {
				return
			}
		}
	}, len(names), f.Options)
	if _, ok := errors.AsType[export.InputError](err); ok {
		return usage(err)
	}
	if report := f.Redactor.Report(); err == nil && report != "" {
		a.warn("redacted: %s", report)
	}
	return err
}

func checkOutcomes(outcomes []string) error {
	known := []recordings.Status{
		recordings.Passed, recordings.Doubted, recordings.Failed, recordings.Done, recordings.Limited, recordings.Interrupted, recordings.Errored,
	}
	for _, outcome := range outcomes {
		if !slices.Contains(known, recordings.Status(outcome)) {
			return usagef("--outcome %q is not one of %s", outcome, known)
		}
	}
	return nil
}

// checkTrier returns an [export.TaskOptions.TryCheck]. A task is whole without
// that trial, so the export goes on where consent is lacking.
func (a *app) checkTrier(ctx context.Context, flags scratchFlags) func(recordings.Session, *recordings.Checkpoint, string) (*recordings.Outcome, error) {
	flags.noModel = true
	return func(origin recordings.Session, at *recordings.Checkpoint, check string) (_ *recordings.Outcome, err error) {
		if !flags.yes && !isTerminal(a.stdin) {
			return nil, nil
		}
		own := *a // a lab takes up its session's settings, which must not pass to the next
		lab, err := own.lab(origin, flags)
		if err != nil {
			return nil, err
		}
		if refusal := own.consent(lab, flags, "the check `"+termtext.Reveal(check)+"`", nil); refusal != nil {
			return nil, ctx.Err()
		}
		scratch, err := lab.Scratch(ctx, at)
		if err != nil {
			return nil, inputFault(err)
		}
		defer func() { err = errors.Join(err, scratch.Close()) }()
		return scratch.Check(ctx, check)
	}
}

// secrets returns what the user's environment and settings make secret.
func (a *app) secrets(patterns []string) redact.Options {
	o := redact.Options{Environ: os.Environ(), Patterns: slices.Concat(a.Settings.Redact, patterns)}
	// A secret may come from a variable of any name, and in a header it stands after a scheme.
	add := func(table map[string]string, secret func(value string) string) {
		for name, value := range table {
			o.Environ = append(o.Environ, name+"="+secret(value), name+"="+secret(os.ExpandEnv(value)))
		}
	}
	whole := func(value string) string { return value }
	lastWord := func(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }
	add(a.Settings.Headers, lastWord)
	for _, server := range a.Settings.MCP {
		add(server.Headers, lastWord)
		add(server.Env, whole)
	}
	return o
}

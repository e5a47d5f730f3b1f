package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"retake/internal/secrets/redact"
	"retake/internal/secrets/scrub"
)

func init() { register(groupUpkeep, (*app).scrubCommand) }

// Bounds on what scrub takes for secrets. A shorter one would shred the session.
const (
	shortestSecret = 4
	secretsLimit   = 64 << 10
)

func (a *app) scrubCommand() *cobra.Command {
	var patterns []string
	var detected bool
	command := &cobra.Command{
		Use:   "scrub SESSION...",
		Short: "Remove a secret from stored sessions, for good",
		Long: `Scrub removes a secret from a session's log, raw output, terminal recording and
shell state. This cannot be undone.

The secret is asked for, or read from stdin, one to a line. It is never an
argument, which the shell's history would keep.`,
		Example: `  retake scrub last
  retake scrub last --detected`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, names []string) (err error) {
			ids := make([]string, len(names))
			for i, name := range names {
				if ids[i], err = a.find(name, false); err != nil {
					return err
				}
			}
			secrets := redact.Options{Only: true, Patterns: patterns}
			if detected {
				secrets = a.secrets(patterns)
			} else if len(patterns) == 0 {
				if secrets.Secrets, err = a.readSecrets(command.Context()); err != nil {
					return err
				}
			}
			return a.scrub(ids, secrets)
		},
	}
	command.Flags().StringArrayVar(&patterns, "pattern", nil, "remove what matches this `REGEX`")
	command.Flags().BoolVar(&detected, "detected", false, "remove every secret that an export would redact")
	return command
}

func (a *app) scrub(ids []string, secrets redact.Options) error {
	found := false
	for _, id := range ids {
		r, err := redact.New(secrets)
		if err != nil {
			return usage(err)
		}
		remains, err := scrub.Session(a.store, id, r)
		if err != nil {
			return err
		}
		if report := r.Report(); report != "" {
			found = true
			a.printf("%s: removed: %s\n", id, report)
		}
		if remains.Shells {
			a.warn("%s: its old shell states stay in the store until you run: retake gc", id)
		}
		if len(remains.Files) > 0 {
			found = true
			a.warn("%s: checkpoints are not altered, and these files in them still hold a secret:\n%s\nTo be rid of those: retake rm %[1]s, then retake gc",
				id, scrub.Describe(remains.Files))
		}
	}
	if !found {
		return failedf("no such secret was found")
	}
	return nil
}

func (a *app) readSecrets(ctx context.Context) ([]string, error) {
	var input []byte
	var err error
	if isTerminal(a.stdin) {
		input, err = a.askHidden(ctx, "The secret to remove (it will not show): ")
	} else {
		input, err = io.ReadAll(io.LimitReader(a.stdin, secretsLimit+1))
	}
	if err != nil {
		return nil, err
	}
	if len(input) > secretsLimit || !utf8.Valid(input) || strings.ContainsRune(string(input), 0) {
		return nil, usagef("stdin must be UTF-8 text of at most %d KiB, one secret to a line", secretsLimit>>10)
	}
	var secrets []string
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(string(input), "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecret {
			secrets = append(secrets, line)
		} else if line != "" {
			return nil, usagef("a secret of under %d characters would match too much; use --pattern", shortestSecret)
		}
	}
	if len(secrets) == 0 {
		return nil, usagef("no secret was given; type it, pipe it in, or use --pattern or --detected")
	}
	return secrets, nil
}

// askHidden reads a line without echo, and gives the echo back if it is interrupted.
func (a *app) askHidden(ctx context.Context, question string) (answer []byte, err error) {
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(a.stderr, question)
	defer func() { _, _ = io.WriteString(a.stderr, "\n") }()
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		return typed, err
	case <-ctx.Done():
		_ = term.Restore(fd, state)
		return nil, ctx.Err()
	}
}

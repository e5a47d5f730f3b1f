package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/context/skill"
	"retake/internal/view/termtext"
	"retake/internal/workspace/textfile"
	"retake/recordings"
)

func init() { register(groupData, (*app).learnCommand) }

func (a *app) learnCommand() *cobra.Command {
	var yes, forUser bool
	command := &cobra.Command{
		Use:   "learn SESSION...",
		Short: "Draw a lesson from sessions, and keep it as a skill",
		Long: `Learn has the model draw a short lesson from what failed, what you corrected and
what then worked, on every branch of the sessions. It prints the lesson, and you
save, edit or drop it. It is kept as .agents/skills/NAME/SKILL.md.

Later sessions get only the name and description of each skill, and the model
reads the rest when it needs it.`,
		Example:           "  retake learn last\n  retake learn 7f3a 91c2 --user",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: func(command *cobra.Command, names []string) error {
			folder := filepath.Join(a.Workspace, skill.ProjectFolder)
			if forUser {
				folder = a.Home.Skills()
			}
			lesson, err := a.learn(command.Context(), names, folder)
			if errors.Is(err, skill.ErrNoLesson) {
				a.warn("%v", err)
				return nil
			} else if err != nil {
				return err
			}
			return a.reviewLesson(lesson, folder, yes)
		},
	}
	command.Flags().BoolVar(&forUser, "user", false, "keep the skill for all your projects")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "save the lesson unreviewed")
	a.settingFlags(command, modelKeys...)
	return command
}

func (a *app) learn(ctx context.Context, names []string, folder string) (string, error) {
	adviser, err := a.adviser()
	if err != nil {
		return "", err
	}
	var sessions []*recordings.Recording
	for _, name := range names {
		rec, err := a.read(name)
		if err != nil {
			return "", err
		}
		// Now, while no secret has been cut in two to make a step fit.
		clean, err := adviser.redactor.Recording(rec)
		if err != nil {
			return "", err
		}
		clean.ID, sessions = rec.ID, append(sessions, clean)
	}
	known, warnings := a.Skills()
	teacher := skill.Teacher{Ask: adviser.ask, Room: adviser.room(), Known: known, Folder: folder}
	for _, warning := range slices.Concat(a.Warnings, warnings) {
		a.warn("%s", warning)
	}
	lesson, err := teacher.Learn(ctx, sessions)
	if errors.Is(err, skill.ErrNoSteps) {
		return "", usage(err)
	}
	return lesson, err
}

// reviewLesson shows a lesson, and saves it once a person has agreed to it.
func (a *app) reviewLesson(lesson, folder string, yes bool) error {
	answers := bufio.NewReader(a.stdin)
	for {
		if err := a.print(termtext.Reveal(lesson)); err != nil {
			return err
		}
		answer := "y"
		if !yes && !isTerminal(a.stdin) {
			return usagef("the lesson is not saved, since there is no terminal to review it on; keep this output as %s/NAME/SKILL.md, or pass --yes", folder)
		} else if !yes {
			_, _ = io.WriteString(a.stderr, termtext.Clean("\nSave it in "+folder+"? [y/N, or e to edit] "))
			answer, _ = answers.ReadString('\n')
		}
		var err error
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "e", "edit":
			editor := textfile.Editor{Text: lesson, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
			err = editor.Run()
			lesson = editor.Text
		case "y", "yes":
			var path string
			if path, err = skill.Save(folder, lesson); err == nil {
				a.warn("saved %s", path)
				return nil
			} else if yes {
				return err
			}
		default:
			return failedf("the lesson is not saved")
		}
		if err != nil {
			a.warn("%v", err)
		}
	}
}

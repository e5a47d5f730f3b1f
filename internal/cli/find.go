package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"retake/internal/exchange/formats"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// read returns the session that a SESSION argument names, for a command that
// only looks: an id or its prefix, last, or a file. It prints any warnings.
func (a *app) read(name string) (*recordings.Recording, error) {
	id, err := a.find(name, true)
	var rec *recordings.Recording
	switch {
	case err == nil:
		rec, err = a.store.Read(id)
	case isPath(name):
		rec, err = formats.Read(name)
	}
	if err != nil {
		return nil, usage(err)
	}
	for _, warning := range rec.Warnings {
		a.warn("%s: %s", name, warning)
	}
	return rec, nil
}

// stored returns the id that a SESSION argument names, for a command that
// writes. A file is imported first, and last means only this workspace's.
func (a *app) stored(name string) (string, error) {
	id, err := a.find(name, false)
	if err == nil || !isPath(name) {
		return id, err
	}
	ids, err := a.importAll(name)
	if err != nil {
		return "", err
	}
	if len(ids) != 1 {
		return "", usagef("%s holds %d sessions, now imported; name one of them: %s", name, len(ids), strings.Join(ids, " "))
	}
	a.warn("imported %s as session %s", name, ids[0])
	return ids[0], nil
}

func (a *app) importAll(path string) (ids []string, err error) {
	ids, warnings, err := formats.Import(a.store, path)
	for _, warning := range warnings {
		a.warn("%s", warning)
	}
	if errors.Is(err, formats.ErrBadInput) {
		return nil, usage(err)
	}
	return ids, err
}

// readBranch is read for a command that goes on to use one branch.
func (a *app) readBranch(name, branch string) (*recordings.Recording, error) {
	rec, err := a.read(name)
	if err != nil {
		return nil, err
	}
	return rec, checkBranch(rec, branch)
}

// checkBranch refuses a branch that the session lacks. The empty name means the current one.
func checkBranch(rec *recordings.Recording, branch string) error {
	if branch != "" && rec.Tip(branch) == nil {
		return usagef("session %s has no branch %q; it has %s", rec.ID, branch, strings.Join(rec.Branches(), ", "))
	}
	return nil
}

// pointToAttempts warns that a command given no branch is about to take the
// empty one that retake try leaves current.
func (a *app) pointToAttempts(rec *recordings.Recording, branch string) {
	if info := rec.Info(); branch == "" && info.Steps == 0 && len(info.Attempts) > 0 {
		a.warn("branch %s of session %s has no steps; name an attempt with --branch, as retake stats %[2]s lists them", rec.Head(), rec.ID)
	}
}

func (a *app) find(name string, anywhere bool) (string, error) {
	if name != "last" {
		return a.store.Find(name)
	}
	infos, err := a.store.List()
	if err != nil {
		return "", err
	}
	for _, info := range infos {
		if info.Workspace == a.Workspace {
			return info.ID, nil
		}
	}
	switch {
	case len(infos) == 0:
		return "", fmt.Errorf("%w: there are none yet; try: retake demo", recordings.ErrNotFound)
	case !anywhere:
		return "", fmt.Errorf("%w in %s; retake ls lists those of other folders", recordings.ErrNotFound, a.Workspace)
	}
	return infos[0].ID, nil
}

func isPath(name string) bool {
	_, err := os.Stat(name)
	return !errors.Is(err, os.ErrNotExist) || strings.ContainsAny(name, "/.")
}

// completeSessions is the ValidArgsFunction of a command that takes sessions.
func (a *app) completeSessions(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	infos, _ := a.store.List()
	names := []string{"last\tthe newest session"}
	for _, info := range infos[:min(len(infos), 50)] {
		names = append(names, info.ID+"\t"+oneLine(info.Task, 50))
	}
	return names, cobra.ShellCompDirectiveKeepOrder
}

// oneLine makes any text safe and short enough for a cell of a table.
func oneLine(text string, most int) string {
	runes := []rune(strings.Join(strings.Fields(termtext.Clean(text[:min(len(text), 64*most)])), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

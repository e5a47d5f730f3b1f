package cli

import (
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"retake/internal/lab/analysis"
	"retake/internal/view/paint"
	"retake/internal/view/report"
)

// page returns the theme and the width for a report on stdout.
func (a *app) page() report.Page {
	const widthInPipe = 120
	page := report.Page{Theme: paint.NewTheme(nil, false), Width: widthInPipe}
	if file, ok := a.stdout.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			page.Width = width
		}
	}
	return page
}

// printPage writes styled lines, with as much of the style as stdout can show.
func (a *app) printPage(lines ...string) error {
	_, err := colorprofile.NewWriter(a.stdout, os.Environ()).Write([]byte(strings.Join(lines, "\n") + "\n"))
	return err
}

// readSide reads a SESSION or SESSION:BRANCH argument.
func (a *app) readSide(name string) (analysis.Side, error) {
	var side analysis.Side
	if _, err := os.Stat(name); err != nil {
		if colon := strings.LastIndexByte(name, ':'); colon > 0 {
			name, side.Branch = name[:colon], name[colon+1:]
		}
	}
	rec, err := a.readBranch(name, side.Branch)
	side.Recording = rec
	return side, err
}

// sideName writes a branch as an argument would name it.
func sideName(side analysis.Side) string {
	if side.Branch == "" {
		return side.Recording.ID
	}
	return side.Recording.ID + ":" + side.Branch
}

// everySession returns the ids of all stored sessions, the last written first.
func (a *app) everySession() ([]string, error) {
	infos, err := a.store.List()
	var ids []string
	for _, info := range infos {
		ids = append(ids, info.ID)
	}
	return ids, err
}

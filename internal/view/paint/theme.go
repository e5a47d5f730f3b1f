// Package paint turns text into styled terminal lines: the theme, measuring
// and cutting by cells, markdown, highlighting and diffs.
//
// Each line that it returns closes its own styles, so lines can be cut,
// scrolled and set side by side. Functions that take plain text clean it first.
package paint

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// An Ink is a style for a run of text. It costs one concatenation, where a
// Lip Gloss style lays out a block. The zero value leaves text as it is.
type Ink string

// The inks that need no colour.
const (
	Bold    Ink = "\x1b[1m"
	Italic  Ink = "\x1b[3m"
	Under   Ink = "\x1b[4m"
	Reverse Ink = "\x1b[7m"
	strike  Ink = "\x1b[9m"
)

// Render styles one line. Styled runs within it return to this ink.
func (i Ink) Render(s string) string {
	if i == "" || s == "" {
		return s
	}
	return string(i) + strings.ReplaceAll(s, ansi.ResetStyle, ansi.ResetStyle+string(i)) + ansi.ResetStyle
}

// Lines styles each line in place, and returns them.
func (i Ink) Lines(lines []string) []string {
	for n, line := range lines {
		lines[n] = i.Render(line)
	}
	return lines
}

// A Theme names inks by their purpose. Ordinary text has none, and keeps the
// colour that the user chose for their terminal.
type Theme struct {
	Accent, Good, Bad, Warn Ink
	Muted                   Ink // secondary text
	Faint                   Ink // text that may be overlooked
	Line                    Ink // rules and borders
	Selected                Ink // a row's background; may be empty, so add a mark

	// MutedColor is for components that take a Lip Gloss style.
	MutedColor color.Color

	keyword, literal, added, removed Ink
	addedWord, removedWord           Ink // what differs within a changed line
}

// NewTheme returns the theme for a terminal's background. With nil, it is one
// that reads on both black and white.
func NewTheme(background color.Color, trueColor bool) *Theme {
	dark := background != nil && luminance(background) < 0.5
	pick := func(onDark, onLight, onEither string) color.Color {
		if background == nil {
			return lipgloss.Color(onEither)
		}
		return lipgloss.LightDark(dark)(lipgloss.Color(onLight), lipgloss.Color(onDark))
	}
	accent, muted := pick("#82AAFF", "#2B5FD0", "69"), pick("#959DAB", "#5C6470", "244")
	good, bad := pick("#8BCB8F", "#1E7A3C", "71"), pick("#F2838F", "#C0303E", "167")
	t := &Theme{
		Accent: ink(accent), Good: ink(good), Bad: ink(bad), Muted: ink(muted), MutedColor: muted,
		Warn:    ink(pick("#E8BC70", "#956000", "172")),
		Faint:   ink(pick("#5E6675", "#959CA8", "243")),
		Line:    ink(pick("#3B414D", "#CDD2DA", "243")),
		keyword: ink(pick("#C3A1F2", "#7A3FC0", "134")),
		literal: ink(pick("#7FCFC6", "#0B7278", "37")),

		addedWord: Reverse, removedWord: Reverse,
	}
	// A palette of 256 has nothing close enough to the background for a tint.
	if background != nil && trueColor {
		t.Selected, t.added, t.removed = tint(background, accent, 1), tint(background, good, 1), tint(background, bad, 1)
		t.addedWord, t.removedWord = tint(background, good, 2.6), tint(background, bad, 2.6)
	}
	return t
}

func ink(c color.Color) Ink { return Ink(ansi.Style{}.ForegroundColor(c).String()) }

// tint is a background with so many eighths of a colour in it.
func tint(background, c color.Color, eighths float64) Ink {
	r0, g0, b0, _ := background.RGBA()
	r1, g1, b1, _ := c.RGBA()
	mix := func(a, b uint32) uint8 { return uint8((float64(a)*(8-eighths) + float64(b)*eighths) / 8 / 0x100) }
	return Ink(ansi.Style{}.BackgroundColor(color.RGBA{mix(r0, r1), mix(g0, g1), mix(b0, b1), 0xff}).String())
}

func luminance(c color.Color) float64 {
	r, g, b, _ := c.RGBA()
	return (0.299*float64(r) + 0.587*float64(g) + 0.114*float64(b)) / 0xffff
}

// Hints lists keys and what they do, given in pairs.
func (t *Theme) Hints(pairs ...string) string {
	var hints []string
	for i := 0; i+1 < len(pairs); i += 2 {
		hints = append(hints, pairs[i]+" "+t.Muted.Render(pairs[i+1]))
	}
	return t.Join(hints...)
}

// Join sets dots between the parts that are not empty.
func (t *Theme) Join(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, t.Faint.Render(" · "))
}

// Rule draws a line across, with a title if there is one.
func (t *Theme) Rule(title string, width int) string {
	if title != "" {
		title = t.Line.Render("─ ") + title + " "
	}
	return Cut(title+t.Line.Render(strings.Repeat("─", max(0, width-Width(title)))), width)
}

// Bar draws a share, from 0 to 1. Any share above 0 shows.
func (t *Theme) Bar(share float64, width int, fill Ink) string {
	width = max(0, width)
	full := 0
	if share > 0 {
		full = min(width, max(1, int(min(share, 1)*float64(width)+0.5)))
	}
	return fill.Render(strings.Repeat("━", full)) + t.Faint.Render(strings.Repeat("─", width-full))
}

// Row fits one line of a list to width, and marks it if it is the chosen one.
func (t *Theme) Row(line string, width int, chosen bool) string {
	if !chosen {
		return Fit("  "+line, width)
	}
	return t.Selected.Render(Fit(t.Accent.Render("▌")+" "+line, width))
}

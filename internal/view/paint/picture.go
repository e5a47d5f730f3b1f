package paint

import (
	"image"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/disintegration/imaging"
)

// Picture draws an image within so many cells, two pixels to each. That needs
// only colour, so it works in any terminal, and through tmux and ssh.
func Picture(picture image.Image, width, height int) (lines []string) {
	small := imaging.Fit(picture, max(1, width), max(1, 2*height), imaging.Box)
	size := small.Bounds().Size()
	small = imaging.Overlay(imaging.New(size.X, size.Y, color.White), small, image.Point{}, 1)
	for y := 0; y < size.Y; y += 2 {
		var line strings.Builder
		for x := range size.X {
			style := ansi.Style{}.ForegroundColor(small.At(x, y))
			if y+1 < size.Y {
				style = style.BackgroundColor(small.At(x, y+1))
			}
			line.WriteString(style.String() + "▀")
		}
		lines = append(lines, line.String()+ansi.ResetStyle)
	}
	return lines
}

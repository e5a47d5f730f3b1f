package testenv

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
)

// Flag returns a picture that is red on the left and blue on the right.
func Flag(width, height int) image.Image {
	flag := image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}})
	draw.Draw(flag, image.Rect(width/2, 0, width, height), image.NewUniform(flag.Palette[1]), image.Point{}, draw.Src)
	return flag
}

// PNG returns the file of a [Flag].
func PNG(width, height int) string {
	var file bytes.Buffer
	_ = png.Encode(&file, Flag(width, height)) // a buffer never fails
	return file.String()
}

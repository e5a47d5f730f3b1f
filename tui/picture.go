package tui

import (
	"retake/internal/context/picture"
	"retake/internal/llm"
	"retake/internal/view/paint"
	"retake/recordings"
)

// pictureRows is the most that a picture takes of a page.
const pictureRows = 30

// pictures shows images as the model got them, as finely as cells allow.
func (p *page) pictures(images []recordings.Image, read func(recordings.Image) ([]byte, error)) {
	for _, image := range images {
		p.section(p.Join(paint.OneLine(image.String()), p.Muted.Render("about "+paint.Count(llm.ImageTokens(image.Width, image.Height))+" tokens")))
		data, err := read(image)
		if err != nil {
			p.say(p.Bad, err.Error())
			continue
		}
		decoded, err := picture.Decode(data)
		if err != nil {
			p.say(p.Bad, err.Error())
			continue
		}
		p.addOnce(func(width int) []string { return paint.Picture(decoded, width, pictureRows) })
	}
}

package llm

import (
	"encoding/base64"
	"slices"
	"strings"

	"retake/recordings"
)

// An Image is a picture in a user's or a tool's message.
type Image struct {
	MediaType string // such as image/png
	Data      []byte
}

func (i Image) base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

func (i Image) url() string { return "data:" + i.MediaType + ";base64," + i.base64() }

// Blind reports whether the model is known to see no images. The settings may be nil.
func Blind(s *recordings.Settings) bool { return s != nil && has(s, noImages) }

// ImageTokens estimates an image's size by Anthropic's rule. Most others charge less.
func ImageTokens(width, height int) int { return min(max(width*height/750, 85), 5400) }

func (r Request) showsImages() bool {
	return !Blind(r.Settings) && slices.ContainsFunc(r.Messages, func(m *Message) bool { return len(m.Images) > 0 })
}

// estimate returns the tokens of a request's body. An image's length says nothing of its own.
func (r Request) estimate(body []byte) int {
	if r.showsImages() {
		return r.tokens()
	}
	return Tokens(len(body))
}

// unseen returns a message with a line in place of its images.
func unseen(m *Message) *Message {
	plain := *m
	plain.Content, plain.Images = m.Content+"\n[This model cannot see images, so you have only the name and size.]", nil
	return &plain
}

// addImage keeps the picture in a data URL. One that lives elsewhere is left out.
func (m *Message) addImage(url string) {
	head, encoded, inline := strings.Cut(url, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if inline && err == nil {
		m.Images = append(m.Images, Image{MediaType: strings.TrimPrefix(head, "data:"), Data: data})
	}
}

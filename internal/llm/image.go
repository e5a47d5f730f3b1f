package llm

import (
	"encoding/base64"
	"strings"
)

// An Image is a picture in a user's or a tool's message.
type Image struct {
	MediaType string // such as image/png
	Data      []byte
}

func (i Image) base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

func (i Image) url() string { return "data:" + i.MediaType + ";base64," + i.base64() }

// addImage keeps the picture in a data URL. One that lives elsewhere is left out.
func (m *Message) addImage(url string) {
	head, encoded, inline := strings.Cut(url, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if inline && err == nil {
		m.Images = append(m.Images, Image{MediaType: strings.TrimPrefix(head, "data:"), Data: data})
	}
}

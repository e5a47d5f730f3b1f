package formats

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"retake/internal/context/picture"
	"retake/internal/exchange/atif"
	"retake/recordings"
)

// illustrated reads a content's text and images. Known has their names, if
// retake wrote the document. An image that cannot be had leaves a mark.
func (b *builder) illustrated(raw atif.Content, known []recordings.Image) (text string, images []recordings.Image) {
	var parts []atif.Part
	if json.Unmarshal(raw, &parts) != nil || len(known) == 0 {
		return b.atifText(raw), nil
	}
	var rest content
	for _, p := range parts {
		if p.Source != nil {
			if found, ok := b.atifImage(p.Source.Path, known); ok {
				images = append(images, found)
				continue
			}
		}
		rest = append(rest, part{Type: p.Type, Text: p.Text})
	}
	return b.text(rest), images
}

// atifImage returns the known image that a source holds, with its bytes.
func (b *builder) atifImage(source string, known []recordings.Image) (recordings.Image, bool) {
	data := b.sourceBytes(source)
	blob := fmt.Sprintf("%x", sha256.Sum256(data))
	for _, image := range known {
		if image.Blob == blob {
			image.Data = data
			return image, true
		}
	}
	return recordings.Image{}, false
}

// sourceBytes reads a data URL, or a file that a stranger named and that so must lie beside the document.
func (b *builder) sourceBytes(source string) []byte {
	if _, encoded, inline := strings.Cut(source, ";base64,"); inline {
		data, _ := base64.StdEncoding.DecodeString(encoded) // its hash is checked
		return data
	}
	file, err := openBeside(filepath.Dir(b.from.path), source)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, picture.MaxFile)) // likewise
	return data
}

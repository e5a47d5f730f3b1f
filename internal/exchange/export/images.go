package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"retake/internal/context/picture"
	"retake/internal/exchange/atif"
	"retake/internal/view/termtext"
	"retake/recordings"
)

// image returns an image's bytes and their true type, which an imported log may misstate.
func (s *session) image(image recordings.Image) (data []byte, mediaType string) {
	data, err := s.source.ImageData(image)
	if err != nil {
		s.Warn("warning: %v", err)
	}
	return data, picture.Type(data)
}

func dataURL(data []byte, mediaType string) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

type pageImage struct {
	Caption string `json:"caption"`
	Blob    string `json:"blob"` // its key in the page's Pictures
}

// images puts each picture in the page once, while there is room.
func (p *page) images(images []recordings.Image) (shown []pageImage) {
	for _, image := range images {
		shown = append(shown, pageImage{termtext.Clean(image.String()), image.Blob})
		if p.Pictures[image.Blob] != "" || p.room < image.Size {
			continue
		}
		if data, mediaType := p.session.image(image); mediaType != "" {
			p.Pictures[image.Blob] = dataURL(data, mediaType)
			p.room -= len(p.Pictures[image.Blob])
		}
	}
	return shown
}

// content returns a text with its images. ATIF wants those in a folder beside
// the document; one that goes to a pipe has no such place, and holds them itself.
func (b *trajectory) content(text string, images []recordings.Image) atif.Content {
	var sources []atif.ImageSource
	for _, image := range images {
		data, mediaType := b.image(image)
		switch {
		case mediaType == "":
		case b.beside == "":
			sources = append(sources, atif.ImageSource{MediaType: mediaType, Path: dataURL(data, mediaType)})
		default:
			name := path.Join("images", fmt.Sprintf("%x.%s", sha256.Sum256(data), strings.TrimPrefix(mediaType, "image/")))
			b.failed = cmp.Or(b.failed, writeImage(filepath.Join(b.beside, name), data))
			sources = append(sources, atif.ImageSource{MediaType: mediaType, Path: name})
		}
	}
	return atif.Illustrated(text, sources)
}

// described returns images without their bytes, which the content has.
func described(images []recordings.Image) (bare []recordings.Image) {
	for _, image := range images {
		image.Data = nil
		bare = append(bare, image)
	}
	return bare
}

func writeImage(path string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return cannotWrite(path, err)
	}
	return nil
}

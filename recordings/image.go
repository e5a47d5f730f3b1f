package recordings

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
)

// An Image is a picture in a person's message or in a result. One that is
// handed to a session needs only its Name and Data. In a log it is as the model
// got it, and [Recording.ImageData] reads its bytes.
type Image struct {
	Name      string `json:"name,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Width     int    `json:"width,omitempty"`
	Height    int    `json:"height,omitempty"`
	Size      int    `json:"size,omitempty"` // in bytes
	Blob      string `json:"blob,omitempty"` // SHA-256 of the bytes, in hex
	// Data holds the bytes where no blob does.
	Data []byte `json:"base64,omitempty"`
}

// String gives the name and the size in pixels.
func (i Image) String() string { return fmt.Sprintf("%s, %dx%d", i.Name, i.Width, i.Height) }

// Images returns those of a message or a result.
func (e *Event) Images() []Image {
	switch {
	case e.Message != nil:
		return e.Message.Images
	case e.Result != nil:
		return e.Result.Images
	}
	return nil
}

// KeepImage moves an image's bytes into a blob, which equal images share. In a
// log that lives in memory, they stay where they are.
func (l *Log) KeepImage(image Image) (Image, error) {
	sum := sha256.Sum256(image.Data)
	image.Blob, image.Size = hex.EncodeToString(sum[:]), len(image.Data)
	if l.rec.dir == "" {
		return image, nil
	}
	w := l.NewOutput()
	_, _ = w.Write(image.Data) // Finish reports a failure
	stored, err := w.Finish()
	if stored != nil && stored.Blob != "" {
		image.Data = nil
	}
	return image, err
}

// ImageData returns the bytes of an image in the session.
func (r *Recording) ImageData(image Image) ([]byte, error) { return readImage(r.dir, image) }

// ImageData returns the bytes of an image on the branch.
func (t *Timeline) ImageData(image Image) ([]byte, error) { return readImage(t.dir, image) }

func readImage(dir string, image Image) ([]byte, error) {
	const largest = 8 << 20 // well above any that a session stores
	if len(image.Data) > 0 {
		return image.Data, nil
	}
	missing := fmt.Errorf("the image %s is missing or damaged", image.Name)
	blob, err := openRaw(dir, &Result{Raw: &Output{Blob: image.Blob}})
	if err != nil {
		return nil, missing
	}
	defer blob.Close()
	data, err := io.ReadAll(io.LimitReader(blob, largest))
	sum := sha256.Sum256(data)
	if err != nil || hex.EncodeToString(sum[:]) != image.Blob {
		return nil, missing
	}
	return data, nil
}

// CopyImages stores the images of another session's event in this one, and
// returns how many of them that session has lost.
func (l *Log) CopyImages(from *Recording, e *Event) (lost int, err error) {
	for _, image := range e.Images() {
		if len(image.Data) > 0 {
			continue
		}
		if image.Data, err = from.ImageData(image); err != nil {
			lost++
		} else if _, err := l.KeepImage(image); err != nil {
			return lost, err
		}
	}
	return lost, nil
}

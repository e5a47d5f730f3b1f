// Package picture readies images for a model: it finds those that a message
// names, checks them, and scales them to what every provider takes.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"net/http"
	"slices"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging brings the other decoders

	"retake/recordings"
)

// MaxFile is the size of the largest image that is read.
const MaxFile = 32 << 20

const (
	// maxPixels bounds the memory of decoding, which a tiny file can claim.
	maxPixels = 8000 * 8000
	// A session can change its model, so there is one limit, the strictest:
	// Anthropic's, for a request with over 20 images. OpenAI's is 2048.
	maxSide = 2000
	// maxSent is a fifth of Anthropic's limit, since every request carries it again.
	maxSent = 1 << 20
)

const (
	png  = "image/png"
	jpeg = "image/jpeg"
)

// Type returns the media type of a PNG, JPEG, GIF or WebP that starts with these bytes, or else "".
func Type(data []byte) string {
	kind := http.DetectContentType(data)
	if !slices.Contains([]string{png, jpeg, "image/gif", "image/webp"}, kind) {
		return ""
	}
	return kind
}

// Decode returns the picture upright, or of an animated GIF its first frame.
func Decode(data []byte) (image.Image, error) {
	switch {
	case Type(data) == "":
		return nil, errors.New("it is no PNG, JPEG, GIF or WebP; convert it to one")
	case len(data) > MaxFile:
		return nil, fmt.Errorf("it is over %d MiB; scale it down", MaxFile>>20)
	}
	data = withoutMetadata(data)
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, undecodable(err)
	case header.Width < 1 || header.Height < 1:
		return nil, errors.New("it has no pixels")
	case header.Width > maxPixels/header.Height:
		return nil, fmt.Errorf("it has %dx%d pixels, and the limit is %d million; scale it down", header.Width, header.Height, maxPixels/1_000_000)
	}
	decoded, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, undecodable(err)
	}
	return decoded, nil
}

func undecodable(err error) error {
	return fmt.Errorf("it cannot be decoded (%w); save it again as a PNG or JPEG", err)
}

// Prepare returns an image as a model is to get it, and a note of its size.
// That is a PNG or a JPEG, since not every server takes the others. A JPEG is
// always written anew, which leaves out where and when it was taken.
func Prepare(name string, data []byte) (_ recordings.Image, note string, _ error) {
	whole, err := Decode(data)
	if err != nil {
		return recordings.Image{}, "", fmt.Errorf("cannot use the image %s: %w", name, err)
	}
	kind, size, fitted := Type(data), whole.Bounds().Size(), whole
	if max(size.X, size.Y) > maxSide {
		fitted = imaging.Fit(whole, maxSide, maxSide, imaging.CatmullRom)
	}
	switch {
	case kind == jpeg:
		data = asJPEG(fitted)
	case kind != png || fitted != whole:
		kind, data = png, encode(fitted, imaging.PNG)
	default:
		data = withoutMetadata(data)
	}
	if kind == png && len(data) > maxSent {
		kind, data = jpeg, asJPEG(fitted)
	}
	for len(data) > maxSent {
		side := max(fitted.Bounds().Dx(), fitted.Bounds().Dy()) * 3 / 4
		fitted = imaging.Fit(fitted, side, side, imaging.CatmullRom)
		data = asJPEG(fitted)
	}
	ready := recordings.Image{Name: name, MediaType: kind, Width: fitted.Bounds().Dx(), Height: fitted.Bounds().Dy(), Data: data}
	note = "image: " + ready.String()
	if fitted != whole {
		note += fmt.Sprintf(", scaled from %dx%d", size.X, size.Y)
	}
	return ready, note, nil
}

// asJPEG puts white behind what is transparent, which would otherwise turn black.
func asJPEG(picture image.Image) []byte {
	size := picture.Bounds().Size()
	flat := imaging.Overlay(imaging.New(size.X, size.Y, color.White), picture, image.Point{}, 1)
	return encode(flat, imaging.JPEG)
}

func encode(picture image.Image, format imaging.Format) []byte {
	var data bytes.Buffer
	_ = imaging.Encode(&data, picture, format, imaging.JPEGQuality(85)) // its size is sound, and a buffer never fails
	return data.Bytes()
}

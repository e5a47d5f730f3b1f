package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"retake/internal/testenv"
)

// turned is a JPEG from a camera that was held on its side.
func turned() []byte {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	plain := encode(testenv.Flag(40, 20), imaging.JPEG)
	return slices.Concat(plain[:2], []byte(exif), plain[2:])
}

// claiming is a small PNG whose header has another size.
func claiming(width, height uint32) []byte {
	file := []byte(testenv.PNG(4, 4))
	binary.BigEndian.PutUint32(file[16:], width)
	binary.BigEndian.PutUint32(file[20:], height)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

func noise(side int) []byte {
	picture := image.NewNRGBA(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	return encode(picture, imaging.PNG)
}

func TestPrepare(t *testing.T) {
	webp, _ := base64.StdEncoding.DecodeString("UklGRhwAAABXRUJQVlA4TBAAAAAvBcAAAAdQwChg/wMR0f8A")
	for _, c := range []struct {
		data            []byte
		note, mediaType string
	}{
		{[]byte(testenv.PNG(30, 20)), "30x20", png},
		{[]byte(testenv.PNG(4000, 20)), "2000x10, scaled from 4000x20", png},
		{[]byte(testenv.PNG(1, 9000)), "1x2000, scaled from 1x9000", png},
		{encode(testenv.Flag(30, 20), imaging.GIF), "30x20", png},
		{webp, "6x4", png},
		{turned(), "20x40", jpeg},
		{noise(560), "560x560", jpeg},
	} {
		ready, note, err := Prepare("a", c.data)
		if err != nil || note != "image: a, "+c.note || ready.MediaType != c.mediaType || Type(ready.Data) != c.mediaType || len(ready.Data) > maxSent {
			t.Errorf("want %s, %s; got %q, %s of %d bytes, %v", c.note, c.mediaType, note, ready.MediaType, len(ready.Data), err)
		}
	}
}

func TestAPhotoIsUprightAndLosesItsMetadata(t *testing.T) {
	ready, _, _ := Prepare("a", turned())
	upright, err := Decode(ready.Data)
	if err != nil {
		t.Fatal(err)
	}
	red, _, blue, _ := upright.At(18, 2).RGBA()
	if red < blue || bytes.Contains(ready.Data, []byte("Exif")) {
		t.Errorf("the top has %d red and %d blue, or the metadata stayed", red, blue)
	}
}

func TestABadImageIsNamed(t *testing.T) {
	whole := []byte(testenv.PNG(300, 200))
	for want, data := range map[string][]byte{
		"is no PNG":            []byte("<svg/>"),
		"cannot be decoded":    whole[:len(whole)/2],
		"100000x100000 pixels": claiming(100_000, 100_000),
		"not enough pixel":     claiming(8000, 8000),
		"over 32 MiB":          append(whole, make([]byte, MaxFile)...),
	} {
		_, _, err := Prepare("shot.png", data)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "shot.png") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestMentioned(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for _, name := range []string{"a.png", "B.JPG", "my shot (1).png", "it's.png", "9.41\u202fAM.png"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		"see @a.png, then @B.JPG.":           "a.png|B.JPG",
		"@a.png or DIR/a.png?":               "a.png",
		`@"my shot (1).png"`:                 "my shot (1).png",
		"@my shot (1).png is wrong":          "my shot (1).png",
		`DIR/my\ shot\ \(1\).png why`:        "my shot (1).png",
		"'DIR/my shot (1).png' 'DIR/a.png'":  "my shot (1).png|a.png",
		`'DIR/it'\''s.png'`:                  "it's.png",
		"DIR/9.41\u202fAM.png":               "9.41\u202fAM.png",
		"file://DIR/my%20shot%20(1).png\r\n": "my shot (1).png",
		"file://localhostDIR/a.png":          "a.png",
		"(~/a.png)":                          "a.png",
		"rename a.png, me@a.png, @gone.png, @a.png.bak, http://hostDIR/a.png": "",
	} {
		var got []string
		for _, path := range Mentioned(strings.ReplaceAll(text, "DIR", dir), dir) {
			got = append(got, filepath.Base(path))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q attaches %q, want %q", text, got, want)
		}
	}
}

func FuzzMentioned(f *testing.F) {
	f.Add(`'/a\ b.png' @"c.jpg" file://%zz.gif ~/\.webp`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range Mentioned(text, t.TempDir()) {
			if _, err := os.Stat(path); err != nil {
				t.Error(err)
			}
		}
	})
}

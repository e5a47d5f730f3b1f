package picture

import (
	"bytes"
	"image"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
)

func TestAPNGsMetadataIsLeftOutEvenIfDamaged(t *testing.T) {
	const afterHeader = 33
	plain := encode(image.NewGray(image.Rect(0, 0, 3, 2)), imaging.PNG)
	noted := slices.Concat(plain[:afterHeader], []byte("\x00\x00\x00\x07tEXtat homeBAD!"), plain[afterHeader:])
	ready, _, err := Prepare("shot.png", noted)
	if err != nil || !bytes.Equal(ready.Data, plain) {
		t.Errorf("got %q and %v", ready.Data, err)
	}
}

func FuzzWithoutMetadata(f *testing.F) {
	f.Add(encode(image.NewGray(image.Rect(0, 0, 3, 2)), imaging.PNG))
	f.Fuzz(func(t *testing.T, data []byte) {
		once := withoutMetadata(data)
		if len(once) > len(data) || !bytes.Equal(withoutMetadata(once), once) {
			t.Errorf("%q became %q", data, once)
		}
	})
}

package media

import (
	"bytes"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func noisePicture(width, height int) *image.NRGBA {
	picture, r := image.NewNRGBA(image.Rect(0, 0, width, height)), rand.New(rand.NewPCG(3, 4))
	for i := range picture.Pix {
		picture.Pix[i] = byte(r.Uint32())
	}
	return picture
}

func encoded(picture image.Image) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func pngChunk(name string, body []byte) []byte {
	chunk := append(append(be.AppendUint32(nil, uint32(len(body))), name...), body...)
	return be.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func TestSquareOfTheRightSizeIsTheCentreUnchanged(t *testing.T) {
	picture := noisePicture(13, 8)
	got := must(ReadPicture(written(t, "a.jpg", encoded(picture)))).Square(8)
	for i, v := range got {
		if want := picture.Pix[picture.PixOffset(2+i%8, i/8%8)+i/64]; v != want {
			t.Fatalf("value %d is %d, want %d, whatever the alpha", i, v, want)
		}
	}
}

func TestShrinkingAveragesFineDetail(t *testing.T) {
	checks := image.NewGray(image.Rect(0, 0, 250, 301))
	for i := range checks.Pix {
		checks.Pix[i] = byte(255 * ((i%250 + i/250) % 2))
	}
	got := must(ReadPicture(written(t, "a.png", encoded(checks)))).Square(16)
	if slices.Min(got) < 126 || slices.Max(got) > 129 {
		t.Errorf("a chequerboard shrinks to %d..%d, want mid-grey", slices.Min(got), slices.Max(got))
	}
}

func TestEveryOrientationGivesTheUprightPicture(t *testing.T) {
	const w, h = 11, 6
	upright := noisePicture(w, h)
	want := must(ReadPicture(written(t, "a.png", encoded(upright)))).Square(h)
	// Where EXIF says that the upright pixel is stored.
	stored := map[byte]func(x, y int) (int, int){
		2: func(x, y int) (int, int) { return w - 1 - x, y },
		3: func(x, y int) (int, int) { return w - 1 - x, h - 1 - y },
		4: func(x, y int) (int, int) { return x, h - 1 - y },
		5: func(x, y int) (int, int) { return y, x },
		6: func(x, y int) (int, int) { return y, w - 1 - x },
		7: func(x, y int) (int, int) { return h - 1 - y, w - 1 - x },
		8: func(x, y int) (int, int) { return h - 1 - y, x },
	}
	for value, place := range stored {
		turned := image.NewNRGBA(upright.Rect)
		if value >= 5 {
			turned = image.NewNRGBA(image.Rect(0, 0, h, w))
		}
		for i := range w * h {
			x, y := place(i%w, i/w)
			turned.SetNRGBA(x, y, upright.NRGBAAt(i%w, i/w))
		}
		exif := append([]byte("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), value, 0, 0)
		file := slices.Insert(encoded(turned), 33, pngChunk("eXIf", exif)...)
		if got := must(ReadPicture(written(t, "a.png", file))).Square(h); !bytes.Equal(got, want) {
			t.Errorf("orientation %d is not set upright", value)
		}
	}
}

func TestTransparentPaletteEntryKeepsItsColour(t *testing.T) {
	picture := image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.NRGBA{200, 100, 50, 0}})
	if got := must(ReadPicture(written(t, "a.png", encoded(picture)))).Square(1); !bytes.Equal(got, []byte{200, 100, 50}) {
		t.Errorf("got %v", got)
	}
}

func TestUnreadablePicturesSayWhy(t *testing.T) {
	var photo bytes.Buffer
	if err := jpeg.Encode(&photo, noisePicture(64, 64), nil); err != nil {
		t.Fatal(err)
	}
	huge := append([]byte("\x89PNG\r\n\x1a\n"), pngChunk("IHDR", append(be.AppendUint32(be.AppendUint32(nil, 20001), 10000), 8, 2, 0, 0, 0))...)
	for want, content := range map[string][]byte{
		"over the limit of 200 megapixels": huge,
		"not a JPEG":                       []byte("<html>"),
		"it is a sound (WAV)":              EncodeWAV([]float32{0}),
		"HEIF is not supported":            []byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00"),
		"short Huffman data":               photo.Bytes()[:photo.Len()/2],
	} {
		if _, err := ReadPicture(written(t, "a.jpg", content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkPhoto(b *testing.B) {
	path := shared(b, "images/n01514859_hen.jpg")
	for b.Loop() {
		must(ReadPicture(path)).Square(64)
	}
}

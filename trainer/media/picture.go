package media

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"io"
	"math"
	"os"

	// Each registers its format with package image.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// MaxPixels is the size above which a picture is refused from its header.
const MaxPixels = 200_000_000

// Picture is a decoded image file. Alpha is dropped, and there is no colour management.
type Picture struct {
	stored      image.Image
	orientation orientation
	studioRange bool // lossy WebP keeps Y in 16..235, which image.YCbCr does not know
}

// ReadPicture decodes a JPEG, PNG, WebP, GIF, BMP or TIFF file. Its errors do not name the file.
func ReadPicture(path string) (_ *Picture, err error) {
	defer recoverDamage(&err)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := identify(file, 0, PictureFile); err != nil {
		return nil, err
	}
	whole := func() io.Reader { return bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 32<<10) }
	header, name, err := image.DecodeConfig(whole())
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("not a JPEG, PNG, WebP, GIF, BMP or TIFF picture")
	case err != nil:
		return nil, err
	case float64(header.Width)*float64(header.Height) > MaxPixels:
		return nil, fmt.Errorf("%d×%d is over the limit of %d megapixels", header.Width, header.Height, MaxPixels/1_000_000)
	}
	stored, _, err := image.Decode(whole())
	if err != nil {
		return nil, err
	}
	if stored.Bounds().Empty() {
		return nil, errors.New("the picture has no pixels")
	}
	if withAlpha, ok := stored.(*image.NYCbCrA); ok {
		stored = &withAlpha.YCbCr
	}
	if paletted, ok := stored.(*image.Paletted); ok {
		for i, entry := range paletted.Palette {
			c := color.NRGBAModel.Convert(entry).(color.NRGBA)
			paletted.Palette[i] = color.RGBA{c.R, c.G, c.B, 255}
		}
	}
	return &Picture{stored, readOrientation(file, name), name == "webp"}, nil
}

// Size is that of the upright picture.
func (p *Picture) Size() (width, height int) {
	size := p.stored.Bounds().Size()
	if p.orientation.transposed {
		return size.Y, size.X
	}
	return size.X, size.Y
}

// row fills the one-line image dst with stored pixels, starting at from. Its alpha means nothing.
func (p *Picture) row(dst *image.RGBA, from image.Point) {
	switch stored := p.stored.(type) {
	case *image.NRGBA:
		copy(dst.Pix, stored.Pix[stored.PixOffset(from.X, from.Y):])
		return
	case *image.NRGBA64:
		wide := stored.Pix[stored.PixOffset(from.X, from.Y):]
		for i := range dst.Pix {
			dst.Pix[i] = wide[2*i]
		}
		return
	case *image.YCbCr:
		if p.studioRange {
			studioRow(dst.Pix, stored, from)
			return
		}
	}
	draw.Draw(dst, dst.Rect, p.stored, from, draw.Src)
}

// studioRow converts by BT.601, as libwebp does.
func studioRow(rgba []uint8, stored *image.YCbCr, from image.Point) {
	for x := range len(rgba) / 4 {
		c := stored.YCbCrAt(from.X+x, from.Y)
		y, cb, cr := 1.164*(float32(c.Y)-16), float32(c.Cb)-128, float32(c.Cr)-128
		rgba[4*x], rgba[4*x+1], rgba[4*x+2] = toByte(y+1.596*cr), toByte(y-0.391*cb-0.813*cr), toByte(y+2.018*cb)
	}
}

// toByte rounds and clamps; NaN gives 0.
func toByte(v float32) uint8 {
	switch {
	case v >= 255:
		return 255
	case v > 0:
		return uint8(v + 0.5)
	}
	return 0
}

// Levels writes bytes as values in 0..1.
func Levels(dst []float32, pixels []uint8) {
	for i, v := range pixels {
		dst[i] = levels[v]
	}
}

var levels = func() (table [256]float32) {
	for i := range table {
		table[i] = float32(i) / 255
	}
	return table
}()

// Image is a [3,S,S] picture as an 8-bit image, clamped to 0..1.
func Image(picture []float32) *image.RGBA {
	plane := len(picture) / 3
	size := int(math.Sqrt(float64(plane)))
	out := image.NewRGBA(image.Rect(0, 0, size, size))
	for i := range plane {
		for c := range 3 {
			out.Pix[4*i+c] = toByte(255 * picture[c*plane+i])
		}
		out.Pix[4*i+3] = 255
	}
	return out
}

// Quantised is what a picture reads as once it has been through an 8-bit file.
func Quantised(picture []float32) []float32 {
	out := make([]float32, len(picture))
	for i, v := range picture {
		out[i] = levels[toByte(255*v)]
	}
	return out
}

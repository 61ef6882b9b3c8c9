package evaluation

import (
	"fmt"
	"image"
	"image/png"
	"io"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"ablate/trainer/media"
	"ablate/trainer/quality"
)

// Sheet is a table of pictures: in each row a secret, then what was revealed of it.
type Sheet struct {
	Columns []string
	Note    string // a last line
	Rows    []*SheetRow
}

// SheetRow is a secret and its revealed pictures.
type SheetRow struct {
	label    string
	secret   []float32
	pictures []*image.RGBA
	captions []string
}

// AddRow starts a row with its secret.
func (s *Sheet) AddRow(label string, secret []float32) *SheetRow {
	row := &SheetRow{label, append([]float32(nil), secret...), []*image.RGBA{media.Image(secret)}, []string{""}}
	s.Rows = append(s.Rows, row)
	return row
}

// Add appends a revealed picture, with its scores beneath.
func (r *SheetRow) Add(revealed []float32) {
	r.pictures = append(r.pictures, media.Image(revealed))
	r.captions = append(r.captions, fmt.Sprintf("%.2f / %.1f dB", quality.SSIM(r.secret, revealed), quality.PSNR(r.secret, revealed)))
}

// WritePNG draws the sheet. Small pictures are enlarged by whole pixels.
func (s *Sheet) WritePNG(w io.Writer) error {
	const gap, line = 8, 20
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 13, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		return err
	}
	cell, pitch := 128, line+gap
	for _, row := range s.Rows {
		cell = max(cell, row.pictures[0].Rect.Dx())
		if row.label != "" {
			pitch = 2*line + gap
		}
	}
	pitch += cell
	note := "Under each picture: SSIM / PSNR. " + s.Note
	width := max(gap+len(s.Columns)*(cell+gap), font.MeasureString(face, note).Ceil()+2*gap)
	page := image.NewRGBA(image.Rect(0, 0, width, 2*(gap+line)+len(s.Rows)*pitch))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)

	pen := font.Drawer{Dst: page, Src: image.Black, Face: face}
	write := func(text string, x, top int) {
		pen.Dot = fixed.P(x, top+line-6)
		pen.DrawString(text)
	}
	centre := func(text string, column, top int) {
		write(text, gap+column*(cell+gap)+(cell-pen.MeasureString(text).Ceil())/2, top)
	}
	for column, heading := range s.Columns {
		centre(heading, column, gap)
	}
	for i, row := range s.Rows {
		top := line + gap + i*pitch
		write(row.label, gap, top)
		top += pitch - cell - line - gap
		for column, picture := range row.pictures {
			place := image.Rect(0, 0, cell, cell).Add(image.Pt(gap+column*(cell+gap), top))
			draw.NearestNeighbor.Scale(page, place, picture, picture.Rect, draw.Src, nil)
			centre(row.captions[column], column, top+cell)
		}
	}
	write(note, gap, page.Rect.Dy()-line-gap)
	return png.Encode(w, page)
}

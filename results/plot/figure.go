package plot

import (
	"bytes"
	"cmp"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Lengths are in points.
const (
	margin     vg.Length = 8
	lineHeight vg.Length = 12
	sampleSize vg.Length = 16   // of the line before a legend's name
	slack                = 1.16 // an SVG's viewer may fall back on a font that is this much wider
	pngDPI               = 200
)

// Figure is rows of panels under a title, with one legend and notes below.
type Figure struct {
	Title  string
	rows   []row
	legend []entry
	notes  []string

	size        Width
	bare        bool
	fixedHeight bool // its rows hold lines of text, so they do not shrink with the width
}

func (f *Figure) width() vg.Length { return vg.Length(cmp.Or(f.size, TwoColumns)) }

// row is panels whose axes line up with those of the rows around it that have as many.
type row struct {
	height vg.Length
	panels []*plot.Plot // nil leaves a gap
}

// entry is one name of the legend, after a line or, if there is one, a glyph.
type entry struct {
	name  string
	line  draw.LineStyle
	glyph *draw.GlyphStyle
}

// Note adds a sentence below the figure, once.
func (f *Figure) Note(text string) {
	if !slices.Contains(f.notes, text) {
		f.notes = append(f.notes, text)
	}
}

// Arrange lays panels out in rows of equal length.
func (f *Figure) Arrange(panels []*plot.Plot, columns int, height vg.Length) {
	for chunk := range slices.Chunk(panels, columns) {
		f.rows = append(f.rows, row{height, append(chunk, make([]*plot.Plot, columns-len(chunk))...)})
	}
}

// WriteSVG writes the figure with its text as text.
func (f *Figure) WriteSVG(w io.Writer) error {
	canvas := vgsvg.New(f.width(), f.height())
	f.draw(draw.New(canvas))
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// Arial has the same widths, and viewers that lack both still get a sans-serif.
	_, err := strings.NewReplacer(`;font-variant:`, `,Arial,Helvetica,sans-serif;font-variant:`,
		`"data:image/jpg;`, `"data:image/png;`, `<image `, `<image preserveAspectRatio="none" `).WriteString(w, svg.String())
	return err
}

// WritePNG writes the figure as a picture.
func (f *Figure) WritePNG(w io.Writer) error {
	canvas := vgimg.NewWith(vgimg.UseWH(f.width(), f.height()), vgimg.UseDPI(pngDPI))
	f.draw(draw.New(fallbackCanvas{canvas}))
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (f *Figure) height() vg.Length {
	_, legendRows := f.legendShape()
	height := 3*margin + lineHeight*vg.Length(1+legendRows+len(f.noteLines()))
	if f.bare {
		height -= lineHeight + 2*margin
	}
	for _, r := range f.rows {
		height += r.height
	}
	return height + margin
}

func (f *Figure) draw(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	top := c.Max.Y
	if !f.bare {
		write(c, fitted(f.Title, 10, c.Size().X), 10, ink, vg.Point{X: c.Min.X, Y: top})
		top -= lineHeight + margin
	}
	for rows := f.rows; len(rows) > 0; {
		var block [][]*plot.Plot
		area := c
		area.Max.Y = top
		for first := rows[0]; len(rows) > 0 && len(rows[0].panels) == len(first.panels) && rows[0].height == first.height; rows = rows[1:] {
			block, top = append(block, rows[0].panels), top-first.height
		}
		area.Min.Y = top + margin/2
		tiles := draw.Tiles{Rows: len(block), Cols: len(block[0]), PadX: 2 * margin, PadY: margin}
		for i, canvases := range plot.Align(block, tiles, area) {
			for j, canvas := range canvases {
				if block[i][j] != nil {
					drawPanel(*block[i][j], canvas)
				}
			}
		}
	}
	top = f.drawLegend(c, top-margin/2) - margin/2
	for i, line := range f.noteLines() {
		write(c, line, 7.5, muted, vg.Point{X: c.Min.X, Y: top - vg.Length(i)*lineHeight})
	}
}

// drawPanel centres the title over the data, where gonum would centre it over the data and the labels.
func drawPanel(p plot.Plot, c draw.Canvas) {
	if title, data := p.Title.Text, p.DataCanvas(c); title != "" {
		room := c.Size().X + margin
		size := max(7.5, min(9, 9*room/textWidth(title, 9)))
		title, p.Title.Text = fitted(title, size, room+0.01), " "
		half := textWidth(title, size) / 2
		write(c, title, size, ink, vg.Point{X: min(data.Center().X, c.Max.X+margin/2-half) - half, Y: data.Max.Y + 4 + size})
	}
	p.Draw(c)
}

func (f *Figure) legendShape() (columnWidth vg.Length, rows int) {
	if len(f.legend) == 0 {
		return 0, 0
	}
	for _, e := range f.legend {
		columnWidth = max(columnWidth, slack*textWidth(e.name, 8)+sampleSize+6)
	}
	columns := max(1, int((f.width()-margin)/columnWidth)) // the last needs no gap after it
	return columnWidth, (len(f.legend) + columns - 1) / columns
}

// drawLegend returns the height at which it ends.
func (f *Figure) drawLegend(c draw.Canvas, top vg.Length) vg.Length {
	columnWidth, rows := f.legendShape()
	for i, e := range f.legend {
		x, y := c.Min.X+vg.Length(i/rows)*columnWidth, top-vg.Length(i%rows)*lineHeight
		if middle := y - 4.5; e.glyph != nil {
			c.DrawGlyph(*e.glyph, vg.Point{X: x + sampleSize/2, Y: middle})
		} else {
			c.StrokeLine2(e.line, x, middle, x+sampleSize, middle)
		}
		write(c, fitted(e.name, 8, c.Size().X-sampleSize-4), 8, ink, vg.Point{X: x + sampleSize + 4, Y: y})
	}
	return top - vg.Length(rows)*lineHeight
}

// noteLines wraps the notes to the figure's width.
func (f *Figure) noteLines() []string {
	if f.bare {
		return nil
	}
	var lines []string
	for word := range strings.FieldsSeq(strings.Join(f.notes, " ")) {
		if last := len(lines) - 1; last >= 0 && slack*textWidth(lines[last]+" "+word, 7.5) <= f.width()-2*margin {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

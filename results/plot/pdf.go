package plot

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
)

// WritePDF writes the figure with its font embedded. The same figure gives the same bytes.
func (f *Figure) WritePDF(w io.Writer) error {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: float64(f.width()), Ht: float64(f.height())}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	var file bytes.Buffer
	if _, err := font.DefaultCache.Lookup(sans, 1).Face.WriteSourceTo(nil, &file); err != nil {
		return err
	}
	doc.AddUTF8FontFromBytes("sans", "", file.Bytes())
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	c := pdfCanvas{doc, f.width(), f.height()}
	c.Push()
	f.draw(vgdraw.New(fallbackCanvas{c}))
	c.Pop()
	var page bytes.Buffer
	if err := doc.Output(&page); err != nil {
		return err
	}
	// pdfTeX warns of two figures with a group on one page. Spaces keep the file's offsets.
	group := []byte("/Group <</Type /Group /S /Transparency /CS /DeviceRGB>>")
	_, err := w.Write(bytes.Replace(page.Bytes(), group, bytes.Repeat([]byte(" "), len(group)), 1))
	return err
}

// pdfCanvas stands in for vgpdf's, which has only Western letters, no arrows, and darkens translucent colours.
// vg and PDF measure from the bottom of the page, and fpdf's text and pictures from its top.
type pdfCanvas struct {
	doc  *fpdf.Fpdf
	w, h vg.Length
}

// put writes one of PDF's operators after its operands.
func (c pdfCanvas) put(operator string, points ...vg.Point) {
	var text []byte
	for _, p := range points {
		text = fmt.Appendf(text, "%.3f %.3f ", p.X, p.Y)
	}
	c.doc.RawWriteStr(string(text) + operator)
}

func (c pdfCanvas) Size() (w, h vg.Length)       { return c.w, c.h }
func (c pdfCanvas) Push()                        { c.put("q") }
func (c pdfCanvas) Pop()                         { c.put("Q") }
func (c pdfCanvas) SetLineWidth(width vg.Length) { c.doc.SetLineWidth(float64(width)) }
func (c pdfCanvas) Translate(to vg.Point)        { c.put("cm", vg.Point{X: 1}, vg.Point{Y: 1}, to) }
func (c pdfCanvas) Rotate(angle float64) {
	c.put("cm", polar(angle), polar(angle+math.Pi/2), vg.Point{})
}
func (c pdfCanvas) Fill(path vg.Path) { c.trace(path, "f") }

// Stroke draws nothing at no width, where PDF would draw a hairline.
func (c pdfCanvas) Stroke(path vg.Path) {
	if c.doc.GetLineWidth() > 0 {
		c.trace(path, "S")
	}
}

func (c pdfCanvas) Scale(x, y float64) {
	c.put("cm", vg.Point{X: vg.Length(x)}, vg.Point{Y: vg.Length(y)}, vg.Point{})
}

func polar(angle float64) vg.Point {
	return vg.Point{X: vg.Length(math.Cos(angle)), Y: vg.Length(math.Sin(angle))}
}

func (c pdfCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.put(fmt.Sprintf("%.2f %.2f d", dashes, offset))
}

func (c pdfCanvas) SetColor(colour color.Color) {
	if colour == nil {
		colour = color.Black
	}
	n := color.NRGBAModel.Convert(colour).(color.NRGBA)
	c.put(fmt.Sprintf("%.3f %.3f %.3f rg %.3[1]f %.3f %.3f RG", float64(n.R)/255, float64(n.G)/255, float64(n.B)/255))
	c.doc.SetAlpha(float64(n.A)/255, "Normal")
}

func (c pdfCanvas) trace(path vg.Path, paint string) {
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			c.put("m", part.Pos)
		case vg.LineComp:
			c.put("l", part.Pos)
		case vg.CloseComp:
			c.put("h")
		case vg.CurveComp:
			c.put("c", part.Control[0], part.Control[1], part.Pos)
		case vg.ArcComp: // only of dots, so a few sides are enough
			for i := range 25 {
				c.put("l", part.Pos.Add(polar(part.Start+part.Angle*float64(i)/24).Scale(part.Radius)))
			}
		}
	}
	c.put(paint)
}

// FillString draws what the built-in font lacks as outlines, since fpdf cannot embed every kind of font.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, content string) {
	for run, known := range runs(font.DefaultCache.Lookup(sans, face.Font.Size), content) {
		if known {
			c.doc.SetFont("sans", "", float64(face.Font.Size))
			c.doc.Text(float64(at.X), float64(c.h-at.Y), run)
		} else {
			c.Fill(outline(face, at, run))
		}
		at.X += face.Width(run)
	}
}

func outline(face font.Face, at vg.Point, content string) (path vg.Path) {
	const em = 1024
	point := func(p fixed.Point26_6) vg.Point {
		return at.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(face.Font.Size / (64 * em)))
	}
	for _, r := range content {
		glyph, _ := face.Face.GlyphIndex(nil, r)                         // the font's box after an error
		segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(em), nil) // none for a coloured emoji
		for _, s := range segments {
			switch a, b := point(s.Args[0]), point(s.Args[1]); s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
			case sfnt.SegmentOpLineTo:
				path.Line(a)
			case sfnt.SegmentOpQuadTo:
				path.CubeTo(path[len(path)-1].Pos.Add(a.Scale(2)).Scale(1./3), b.Add(a.Scale(2)).Scale(1./3), b)
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(a, b, point(s.Args[2]))
			}
		}
		at.X += face.Width(string(r))
	}
	return path
}

func (c pdfCanvas) DrawImage(area vg.Rectangle, picture image.Image) {
	eightBits := image.NewNRGBA(picture.Bounds()) // fpdf reads no more
	draw.Draw(eightBits, eightBits.Rect, picture, eightBits.Rect.Min, draw.Src)
	var file bytes.Buffer
	c.doc.SetError(png.Encode(&file, eightBits))
	name, options := fmt.Sprintf("%x", sha256.Sum256(file.Bytes())), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	c.doc.RegisterImageOptionsReader(name, options, &file)
	c.SetColor(color.Black) // a band's transparency would apply to it
	c.doc.ImageOptions(name, float64(area.Min.X), float64(c.h-area.Max.Y), float64(area.Size().X), float64(area.Size().Y), false, options, 0, "")
}

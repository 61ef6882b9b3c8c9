package tabular

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"strings"
)

// Float is a number whose JSON form, when it is not finite, is the string
// "NaN", "+Inf" or "-Inf".
type Float float64

// MarshalJSON implements json.Marshaler.
func (f Float) MarshalJSON() ([]byte, error) { return []byte(f.json()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (f *Float) UnmarshalJSON(data []byte) error {
	value, err := json.Number(strings.Trim(string(data), `"`)).Float64()
	*f = Float(value)
	return err
}

func (f Float) json() string {
	if v := float64(f); math.IsNaN(v) || math.IsInf(v, 0) {
		return `"` + Plain(v) + `"`
	}
	return Plain(float64(f))
}

// WriteJSON writes a value that is not a table, indented. Use Float for numbers
// that may not be finite.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// verbatim reports whether text needs no escapes in JSON.
func verbatim(text string) bool {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func marshal(value any) (string, error) {
	switch v := value.(type) {
	case float64:
		return Float(v).json(), nil
	case int, int64:
		return Plain(v), nil
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(b.String(), "\n"), err
}

func (g *Table) json(p *printer) {
	spell := func(value any) string {
		text, err := marshal(value)
		p.err = cmp.Or(p.err, err)
		return text
	}
	headings := make([]string, len(g.Columns))
	for i, c := range g.Columns {
		headings[i] = spell(c.Heading()) + ":"
	}
	p.print("[")
	opening := "\n{"
	for row := range g.rows(p) {
		p.print(opening)
		opening = ",\n{"
		for i, cell := range row {
			if i > 0 {
				p.print(",")
			}
			if text, ok := cell.Value.(string); ok && verbatim(text) {
				p.print(headings[i], `"`, text, `"`)
			} else {
				p.print(headings[i], spell(cell.Value))
			}
		}
		p.print("}")
	}
	p.print("\n]\n")
}

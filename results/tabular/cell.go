package tabular

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cell is one value of a table.
type Cell struct {
	Value any    // what CSV and JSON hold; nil is an empty cell
	Text  string // what people see, if not Plain(Value)
	Best  bool   // the best of its column
	Mark  string // stars of significance, which hang past the digits
}

// Of makes a cell of a string, a number, a boolean, nil, or anything else that
// has a JSON form. A Cell is returned as it is.
func Of(value any) Cell {
	if cell, ok := value.(Cell); ok {
		return cell
	}
	return Cell{Value: value}
}

// Number is a cell that shows people the given number of decimals.
func Number(value float64, decimals int) Cell {
	return Cell{Value: value, Text: strconv.FormatFloat(value, 'f', decimals, 64)}
}

// String is the cell as people see it, before any escaping.
func (c Cell) String() string { return c.unmarked() + c.Mark }

func (c Cell) unmarked() string {
	if c.Text != "" {
		return c.Text
	}
	return Plain(c.Value)
}

func (c Cell) numeric() bool {
	switch c.Value.(type) {
	case float64, float32, Float, int, int32, int64, uint, uint32, uint64:
		return true
	}
	return false
}

// Plain spells a value exactly: a string as it is, nil as nothing, a number in
// the fewest digits that read back the same, and all else as JSON.
func Plain(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case Float:
		return Plain(float64(v))
	case float64:
		if size := math.Abs(v); size != 0 && (size < 1e-4 || size >= 1e15) {
			return strconv.FormatFloat(v, 'e', -1, 64)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	text, err := marshal(value)
	if err != nil {
		return err.Error()
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted // a named string type, or a time
	}
	return text
}

// Visible spells out the characters that would move the cursor, restyle a
// terminal or reorder the text around them: "\n", "\x1b", "\u202e".
func Visible(text string) string {
	if !strings.ContainsFunc(text, disruptive) && utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if disruptive(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func disruptive(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

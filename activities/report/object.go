package report

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Sizes are in bytes.
const (
	largestText   = 64 << 10 // of a string or a list
	largestReport = 64 << 20
	// A pipe keeps a write in one piece only up to this size.
	atomicWrite = 4096
)

// object collects a JSON object up to its closing brace. A string or a list that is too large, or into which
// other output has fallen, gives way to a remark, so that the fields around it survive.
type object struct {
	prefixed bool // it directly follows a prefix

	text              []byte
	scanned           int
	braces, brackets  int
	inString, escaped bool
	// Of the outermost string or list:
	start, size int
	broken      bool
}

func (o *object) inValue() bool { return o.inString || o.brackets > 0 }

// scan takes data up to the object's end, and returns how much that was.
func (o *object) scan(data []byte) (n int, closed bool) {
	o.text = slices.Grow(o.text, min(len(data), atomicWrite))
	for i, c := range data {
		inValue := o.inValue()
		if !inValue {
			o.start, o.size, o.broken = len(o.text), 0, false
		}
		o.scanned++
		if o.size++; o.size <= largestText {
			o.text = append(o.text, c)
		}
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '[':
			o.brackets++
		case o.brackets > 0:
			if c == ']' {
				o.brackets--
			}
		case c == '{':
			o.braces++
		case c == '}':
			if o.braces--; o.braces == 0 {
				return i + 1, true
			}
		}
		if inValue && !o.inValue() && o.scanned > atomicWrite {
			o.checkValue()
		}
	}
	return len(data), false
}

func (o *object) checkValue() {
	if o.size > largestText {
		o.text = fmt.Appendf(o.text[:o.start], `"(left out: over %d KiB)"`, largestText>>10)
	} else if o.broken || !json.Valid(quoteNonFinite(o.text[o.start:])) {
		o.text = append(o.text[:o.start], `"(left out: mixed with other output)"`...)
	}
}

// goesOn reports whether more of the object can follow what has been scanned.
func (o *object) goesOn(lineEnded bool) bool {
	o.broken = o.broken || lineEnded
	return o.scanned < largestReport && (!lineEnded || o.scanned >= atomicWrite-len(Prefix) && o.inValue())
}

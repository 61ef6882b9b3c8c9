package literal

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Python is what Python's str gives for a value: True, None, 1e-05, 1.0, [64, 'relu'].
func Python(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return Inline(value, repr)
}

func repr(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case string:
		return quote(v)
	}
	return string(AppendJSON(nil, value))
}

// appendFloat writes the shortest digits that give x back, with an exponent where Python uses one.
func appendFloat(text []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	}
	text = strconv.AppendFloat(text, x, 'f', -1, 64)
	if x == math.Trunc(x) {
		text = append(text, ".0"...)
	}
	return text
}

func quote(s string) string {
	mark := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		mark = '"'
	}
	var quoted strings.Builder
	for _, r := range s {
		switch {
		case r == mark || r == '\\':
			quoted.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			quoted.WriteRune(r)
		case r < 0x100 && r != '\n' && r != '\r' && r != '\t':
			fmt.Fprintf(&quoted, `\x%02x`, r)
		default:
			quoted.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return string(mark) + quoted.String() + string(mark)
}

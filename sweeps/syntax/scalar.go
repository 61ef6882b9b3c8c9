package syntax

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// switchWords are booleans in YAML 1.1, which Python's reader follows.
var switchWords = map[string]bool{
	"yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

var (
	integerForm = regexp.MustCompile(`^[-+]?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(_[0-9]{3})+|0x[0-9a-fA-F_]+)$`)
	floatForm   = regexp.MustCompile(`^[-+]?(([0-9]+|[0-9]{1,3}(_[0-9]{3})+)(\.[0-9_]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$`)
	mistypedOne = regexp.MustCompile(`^[lI][eE][-+][0-9]+$`)
)

// PlainScalar reads a scalar without quotes as its writer meant it: 1e-4 is a number and None is null.
// Digits that are no plain integer, such as 007 or 20240102_1200, and dates stay text, so a program gets them as written.
// So do infinity and NaN, spelled as Python prints them, since JSON has neither.
func PlainScalar(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL", "None":
		return nil
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return strings.ToLower(strings.NewReplacer(".", "", "+", "").Replace(text))
	}
	if on, ok := switchWords[text]; ok {
		return on
	}
	digits := strings.ReplaceAll(text, "_", "")
	if integerForm.MatchString(text) {
		if n, err := strconv.ParseInt(digits, 0, 64); err == nil {
			return n
		}
	} else if strings.ContainsAny(text, ".eE") && floatForm.MatchString(text) {
		if x, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(x, 0) {
			return x
		}
	}
	return text
}

// NumberHint suggests the number that text was surely meant to be: le-5, or one with a typeset minus.
func NumberHint(text string) string {
	meant := strings.ReplaceAll(strings.ReplaceAll(text, "−", "-"), "–", "-")
	if mistypedOne.MatchString(meant) {
		meant = "1" + meant[1:]
	}
	if meant == text || !floatForm.MatchString(meant) {
		return ""
	}
	return "; did you mean " + meant + "?"
}

// IsNumber reports whether text is a decimal number.
func IsNumber(text string) bool { return floatForm.MatchString(text) }

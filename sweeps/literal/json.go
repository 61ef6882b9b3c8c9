// Package literal holds the values of a sweep's parameters, and writes them as JSON and as Python would.
//
// A value is nil, a bool, an int64, a finite float64, a string, a []any or a Map. Integers and floats
// stay apart, because a program sees 1 and 1.0 as different arguments.
package literal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Map is a mapping that keeps its order.
type Map []Entry

// Entry is a key of a Map with its value.
type Entry struct {
	Key   string
	Value any
}

// Get is the value of a key.
func (m Map) Get(key string) (any, bool) {
	for _, entry := range m {
		if entry.Key == key {
			return entry.Value, true
		}
	}
	return nil, false
}

// MarshalJSON keeps the order, and the point of 1.0.
func (m Map) MarshalJSON() ([]byte, error) { return AppendJSON(nil, m), nil }

// UnmarshalJSON reads an object.
func (m *Map) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	value, err := decode(decoder)
	if err != nil {
		return err
	}
	object, ok := value.(Map)
	if !ok {
		return fmt.Errorf("%.40s is not a JSON object", text)
	}
	*m = object
	return nil
}

func decode(decoder *json.Decoder) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if number, ok := token.(json.Number); ok {
		if integer, err := number.Int64(); err == nil {
			return integer, nil
		}
		return number.Float64()
	}
	open, ok := token.(json.Delim)
	if !ok {
		return token, nil
	}
	items := []any{}
	for decoder.More() {
		item, err := decode(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil || open == '[' {
		return items, err
	}
	object := make(Map, 0, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		object = append(object, Entry{pair[0].(string), pair[1]})
	}
	return object, nil
}

// AppendJSON appends a value so that Python's json module reads the same types back.
func AppendJSON(text []byte, value any) []byte { return appendJSON(text, value, false) }

// AppendKey appends a form that equal values share: 3e6 with 3000000, and mappings in any order.
func AppendKey(text []byte, value any) []byte { return appendJSON(text, value, true) }

// Key is AppendKey's form as a string.
func Key(value any) string { return string(AppendKey(nil, value)) }

func appendJSON(text []byte, value any, byValue bool) []byte {
	switch v := value.(type) {
	case nil:
		return append(text, "null"...)
	case bool:
		return strconv.AppendBool(text, v)
	case int64:
		return strconv.AppendInt(text, v, 10)
	case float64:
		if byValue && v == math.Trunc(v) && math.Abs(v) < 1<<63 {
			return strconv.AppendInt(text, int64(v), 10)
		}
		return appendFloat(text, v)
	case string:
		return appendString(text, v)
	case []any:
		text = append(text, '[')
		for i, item := range v {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendJSON(text, item, byValue)
		}
		return append(text, ']')
	case Map:
		if byValue {
			v = slices.Clone(v)
			slices.SortFunc(v, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
		}
		text = append(text, '{')
		for i, entry := range v {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendJSON(append(appendString(text, entry.Key), ':'), entry.Value, byValue)
		}
		return append(text, '}')
	}
	encoded, _ := json.Marshal(value) // the trainer's lists of finite numbers
	return append(text, encoded...)
}

func appendString(text []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(text, '"'), s...), '"')
	}
	encoded, _ := json.Marshal(s) // a string always encodes
	return append(text, encoded...)
}

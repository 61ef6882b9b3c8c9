package literal

import (
	"maps"
	"slices"
	"strings"
)

// List is a slice as a value.
func List[T any](values []T) (list []any) {
	for _, value := range values {
		list = append(list, value)
	}
	return list
}

// Sorted is a Go map as a value, in the order of its keys.
func Sorted(m map[string]string) (entries Map) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, Entry{Key: key, Value: m[key]})
	}
	return entries
}

// Inline writes lists as [a, b] and mappings as {k: v}, as both Python and YAML do. scalar spells all else, keys too.
func Inline(value any, scalar func(any) string) string {
	var items []string
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			items = append(items, Inline(item, scalar))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case Map:
		for _, entry := range v {
			items = append(items, scalar(entry.Key)+": "+Inline(entry.Value, scalar))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return scalar(value)
}

// Number gives a value as a number, if it is one.
func Number(value any) (float64, bool) {
	if integer, ok := value.(int64); ok {
		return float64(integer), true
	}
	x, ok := value.(float64)
	return x, ok
}

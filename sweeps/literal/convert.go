package literal

import (
	"maps"
	"slices"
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

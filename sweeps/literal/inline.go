package literal

import "strings"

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

package sweeps

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ablate/sweeps/literal"
)

// Single is a sweep file that runs one configuration of the sweep again, given its parameters and seeds.
func (s *Sweep) Single(name string, params []byte, seeds []int64) (string, error) {
	var values literal.Map
	if err := values.UnmarshalJSON(params); err != nil {
		return "", err
	}
	var file strings.Builder
	line := func(indent int, key string, value any) {
		fmt.Fprintf(&file, "%*s%s: %s\n", indent, "", spell(key), spell(value))
	}
	line(0, "name", name)
	if p := s.Program; p != nil {
		if p.Program != "" {
			line(0, "program", p.Program)
		}
		line(0, "command", anys(p.Template))
		if p.Workdir != "" {
			line(0, "workdir", s.workdir()) // the new file may be saved anywhere
		}
		if p.Shared != nil {
			line(0, "shared", anys(p.Shared))
		}
		if p.Inputs != nil {
			line(0, "inputs", anys(p.Inputs))
		}
		if p.Patterns != nil {
			line(0, "patterns", sorted(p.Patterns))
		}
	}
	folders := map[string]string{}
	for key, folder := range s.folderFields() {
		if *folder != "" {
			folders[key] = *folder
		}
	}
	for _, key := range []struct {
		name  string
		value any
		isSet bool
	}{
		{"data", sorted(folders), len(folders) > 0},
		{"metric", literal.Map{{Key: "name", Value: s.Metric.Name}, {Key: "goal", Value: s.Metric.Goal}}, s.Metric.Name != ""},
		{"timeout", s.Timeout.String(), s.Timeout > 0},
		{"retries", int64(s.Retries), s.Retries != defaultRetries},
		{"gpus", int64(s.GPUs), s.GPUs > 0},
		{"gpu_only", true, s.GPUOnly && s.GPUs == 0},
	} {
		if key.isSet {
			line(0, key.name, key.value)
		}
	}

	seeded := false
	var parameters func(indent int, prefix string, values literal.Map)
	parameters = func(indent int, prefix string, values literal.Map) {
		fmt.Fprintf(&file, "%*sparameters:\n", indent, "")
		for _, entry := range values {
			group, isMap := entry.Value.(literal.Map)
			_, isList := entry.Value.([]any)
			_, isInteger := entry.Value.(int64)
			switch {
			case isMap && s.Program != nil && slices.Contains(s.Program.Groups, prefix+entry.Key):
				fmt.Fprintf(&file, "%*s%s:\n", indent+2, "", spell(entry.Key))
				parameters(indent+4, prefix+entry.Key+".", group)
			case isMap || isList:
				line(indent+2, entry.Key, literal.Map{{Key: "value", Value: entry.Value}})
			case isInteger && prefix+entry.Key == "seed":
				seeded = true
				line(indent+2, "seed", anys(seeds))
			default:
				line(indent+2, entry.Key, entry.Value)
			}
		}
	}
	if len(values) > 0 {
		parameters(0, "", values)
	}
	if !seeded && !slices.Equal(seeds, []int64{1}) {
		line(0, "seeds", anys(seeds))
	}
	return file.String(), nil
}

func anys[T any](values []T) (list []any) {
	for _, value := range values {
		list = append(list, value)
	}
	return list
}

func sorted(m map[string]string) (entries literal.Map) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, literal.Entry{Key: key, Value: m[key]})
	}
	return entries
}

var bareWord = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)

// spell writes a value as YAML on one line.
func spell(value any) string { return literal.Inline(value, spellScalar) }

func spellScalar(value any) string {
	if text, ok := value.(string); ok {
		if bareWord.MatchString(text) && plainScalar(text) == text && numberHint(text) == "" {
			return text
		}
		return fmt.Sprintf("%q", text) // YAML has all of Go's escapes
	}
	return string(literal.AppendJSON(nil, value))
}

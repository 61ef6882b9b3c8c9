package file

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// Single is a sweep file that runs one configuration of a sweep again, given its parameters and seeds.
func Single(s *sweeps.Sweep, name string, params []byte, seeds []int64) (string, error) {
	var values literal.Map
	if err := values.UnmarshalJSON(params); err != nil {
		return "", err
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	add(root, "name", name)
	for _, entry := range s.Setup.WriteKeys() {
		add(root, entry.Key, entry.Value)
	}
	for _, key := range []struct {
		key   string
		value any
		isSet bool
	}{
		{"metric", literal.Map{{Key: "name", Value: s.Metric.Name}, {Key: "goal", Value: s.Metric.Goal}}, s.Metric.Name != ""},
		{"timeout", s.Timeout.String(), s.Timeout > 0},
		{"retries", int64(s.Retries), s.Retries != defaultRetries},
		{"resources", writeResources(s.Need), writeResources(s.Need) != nil},
		{"gpus", int64(s.GPUs), s.GPUs > 0 && s.Share == 0},
		{"gpu_only", true, s.GPUOnly && s.GPUs == 0},
	} {
		if key.isSet {
			add(root, key.key, key.value)
		}
	}

	seeded := false
	var parameters func(prefix string, values literal.Map) *yaml.Node
	parameters = func(prefix string, values literal.Map) *yaml.Node {
		block := &yaml.Node{Kind: yaml.MappingNode}
		for _, entry := range values {
			group, isMap := entry.Value.(literal.Map)
			_, isList := entry.Value.([]any)
			_, isInteger := entry.Value.(int64)
			switch {
			case isMap && s.Groups[prefix+entry.Key] != nil:
				nested := &yaml.Node{Kind: yaml.MappingNode}
				add(nested, "parameters", parameters(prefix+entry.Key+".", group))
				add(block, entry.Key, nested)
			case isMap || isList:
				add(block, entry.Key, literal.Map{{Key: "value", Value: entry.Value}})
			case isInteger && prefix+entry.Key == "seed":
				seeded = true
				add(block, "seed", literal.List(seeds))
			default:
				add(block, entry.Key, entry.Value)
			}
		}
		return block
	}
	if len(values) > 0 {
		add(root, "parameters", parameters("", values))
	}
	if !seeded && !slices.Equal(seeds, []int64{1}) {
		add(root, "seeds", literal.List(seeds))
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return text.String(), err
}

func add(to *yaml.Node, key string, value any) {
	to.Content = append(to.Content, inline(key), inline(value))
}

// inline is a value as YAML on one line. Text is in quotes wherever this package would read it as anything else.
func inline(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case *yaml.Node:
		return value
	case []any:
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range value {
			n.Content = append(n.Content, inline(item))
		}
	case literal.Map:
		n.Kind, n.Style = yaml.MappingNode, yaml.FlowStyle
		for _, entry := range value {
			add(n, entry.Key, entry.Value)
		}
	case string:
		if n.Value = value; !bareWord.MatchString(value) || syntax.PlainScalar(value) != value || syntax.NumberHint(value) != "" {
			n.Style = yaml.DoubleQuotedStyle
		}
	default:
		n.Value = string(literal.AppendJSON(nil, value))
	}
	return n
}

var bareWord = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)

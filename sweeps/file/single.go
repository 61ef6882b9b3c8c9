package file

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// Configuration is a set of parameters to write, with its seeds.
type Configuration struct {
	Label  string
	Params []byte
	Seeds  []int64
}

// Single is a sweep file that runs one configuration of a sweep again, given its parameters and seeds.
func Single(s *sweeps.Sweep, name string, params []byte, seeds []int64) (string, error) {
	return Several(s, name, "", []Configuration{{Params: params, Seeds: seeds}})
}

// Several is Single with a row for each of some configurations, unless they have no labels.
func Several(s *sweeps.Sweep, name, description string, configurations []Configuration) (string, error) {
	own := make([]literal.Map, len(configurations))
	var seeds []int64
	for i, c := range configurations {
		if err := own[i].UnmarshalJSON(c.Params); err != nil {
			return "", err
		}
		seeds = append(seeds, slices.DeleteFunc(slices.Clone(c.Seeds), func(seed int64) bool { return slices.Contains(seeds, seed) })...)
	}
	common := slices.DeleteFunc(slices.Clone(own[0]), func(entry literal.Entry) bool {
		return entry.Key != "seed" && slices.ContainsFunc(own, func(values literal.Map) bool {
			value, ok := values.Get(entry.Key)
			return !ok || literal.Key(value) != literal.Key(entry.Value)
		})
	})
	objectives := []any{}
	for _, m := range append([]sweeps.Metric{s.Metric}, s.Objectives...) {
		fields := literal.Map{{Key: "name", Value: m.Name}, {Key: "goal", Value: m.Goal}}
		if m.Summary != "" {
			fields = append(fields, literal.Entry{Key: "summary", Value: m.Summary})
		}
		objectives = append(objectives, fields)
	}
	var constraints []any
	for _, c := range s.Constraints {
		constraints = append(constraints, c.String())
	}
	root := &yaml.Node{Kind: yaml.MappingNode}
	if add(root, "name", name); description != "" {
		add(root, "description", description)
	}
	for _, entry := range s.Setup.WriteKeys() {
		add(root, entry.Key, entry.Value)
	}
	for _, key := range []struct {
		key   string
		value any
		isSet bool
	}{
		{"metric", objectives[0], s.Metric.Name != "" && len(objectives) == 1},
		{"metrics", objectives, len(objectives) > 1},
		{"constraints", constraints, constraints != nil},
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
	if len(common) > 0 {
		add(root, "parameters", parameters("", common))
	}
	rows := &yaml.Node{Kind: yaml.SequenceNode}
	var excluded []any
	for i, c := range configurations {
		values := slices.DeleteFunc(own[i], func(entry literal.Entry) bool { _, shared := common.Get(entry.Key); return shared })
		for _, entry := range values {
			if key := strings.ToLower(entry.Key); key == "label" || key == "published" {
				return "", usage.Errorf("these configurations differ in the parameter %s, which a row cannot set: choose one value of it with --where", entry.Key)
			}
		}
		rows.Content = append(rows.Content, parameters("", slices.Insert(values, 0, literal.Entry{Key: "label", Value: c.Label})))
		if others := slices.DeleteFunc(slices.Clone(seeds), func(seed int64) bool { return slices.Contains(c.Seeds, seed) }); len(others) > 0 {
			excluded = append(excluded, literal.Map{{Key: "label", Value: c.Label}, {Key: "seed", Value: literal.List(others)}})
		}
	}
	if configurations[0].Label != "" {
		add(root, "rows", rows)
	}
	if excluded != nil {
		add(root, "exclude", excluded)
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

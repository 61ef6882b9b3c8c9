package command

import (
	"strings"

	"gopkg.in/yaml.v3"

	"ablate/sweeps/literal"
)

// wandbConfig is the file in which the wandb library finds a run's parameters.
func wandbConfig(params []byte) ([]byte, error) {
	var values literal.Map
	if err := values.UnmarshalJSON(params); err != nil {
		return nil, err
	}
	config := literal.Map{{Key: "wandb_version", Value: int64(1)}}
	for _, entry := range values {
		config = append(config, literal.Entry{Key: entry.Key, Value: literal.Map{{Key: "value", Value: entry.Value}}})
	}
	return yaml.Marshal(forPyYAML(config))
}

// forPyYAML spells a value for a reader of YAML 1.1, to which 1e-05 is a string and a bare no is false.
func forPyYAML(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case literal.Map:
		node.Kind = yaml.MappingNode
		for _, entry := range value {
			node.Content = append(node.Content, forPyYAML(entry.Key), forPyYAML(entry.Value))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, forPyYAML(item))
		}
	case string:
		node.Value, node.Style = value, yaml.DoubleQuotedStyle
	case float64:
		if node.Value = literal.Python(value); !strings.Contains(node.Value, ".") {
			node.Value = strings.Replace(node.Value, "e", ".0e", 1)
		}
	default:
		node.Value = literal.Key(value)
	}
	return node
}

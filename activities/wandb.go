package activities

import (
	"strconv"
	"strings"

	"ablate/sweeps/literal"
)

// wandbConfig is the file in which the wandb library finds a run's parameters.
func wandbConfig(params []byte) ([]byte, error) {
	var values literal.Map
	err := values.UnmarshalJSON(params)
	config := "wandb_version: 1\n"
	for _, entry := range values {
		config += strconv.QuoteToASCII(entry.Key) + ": {value: " + literal.Inline(entry.Value, oldYAML) + "}\n"
	}
	return []byte(config), err
}

// oldYAML spells a scalar for PyYAML, which reads YAML 1.1: there 1e-05 is a string, and a bare no is false.
func oldYAML(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.QuoteToASCII(value)
	case float64:
		text := literal.Python(value)
		if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return text
	}
	return literal.Python(value)
}

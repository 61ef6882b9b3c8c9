// Package sweeps says what to run: it reads a sweep file and expands it into trials.
package sweeps

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"

	"gopkg.in/yaml.v3"
)

// Trial is one combination of parameters.
type Trial struct {
	ID     string
	Params []byte // JSON
}

// Expand crosses the axes of the sweep file at path.
func Expand(path string) ([]Trial, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Parameters map[string][]any }
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	grid := []map[string]any{{}}
	for name, values := range file.Parameters {
		var crossed []map[string]any
		for _, point := range grid {
			for _, value := range values {
				next := maps.Clone(point)
				next[name] = value
				crossed = append(crossed, next)
			}
		}
		grid = crossed
	}
	trials := make([]Trial, len(grid))
	for i, point := range grid {
		params, err := json.Marshal(point)
		if err != nil {
			return nil, err
		}
		trials[i] = Trial{ID: fmt.Sprintf("%x", sha256.Sum256(params))[:16], Params: params}
	}
	return trials, nil
}

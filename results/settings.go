package results

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ablate/results/store"
	"ablate/sweeps"
)

// Setting is the value that a trial's program resolved for a name, or nil.
func (t *Trial) Setting(name string) any {
	if t.resolved == nil && t.RawSettings != nil {
		decoder := json.NewDecoder(bytes.NewReader(t.RawSettings))
		decoder.UseNumber()
		_ = decoder.Decode(&t.resolved) // what cannot be read stays blank
		for name, value := range t.resolved {
			flatten(t.resolved, name, value)
		}
	}
	return t.resolved[strings.TrimLeft(name, "+")] // as Hydra's overrides spell a new one
}

// fillParams gives a configuration that leaves a parameter to the program the value that the program took.
func fillParams(trials []*Trial, conditional []string) {
	names := map[string]any{}
	for _, t := range trials {
		if t.RawSettings != nil {
			for _, t := range trials {
				maps.Copy(names, t.Params)
			}
			break
		}
	}
	for _, name := range conditional { // where it is absent, it does not apply
		delete(names, name)
	}
	for _, t := range trials {
		for name := range names {
			if t.Params[name] == nil && name != "seed" && t.Setting(name) != nil {
				t.Params[name] = t.Setting(name) // its other seeds share the map
			}
		}
	}
}

// addUsage adds the metrics that a trial gets unasked. They are not among the Set's Metrics, so only what names them shows them.
func (t *Trial) addUsage() {
	if t.State != store.Done && len(t.Metrics) == 0 {
		return
	}
	t.Usage.Seconds = t.Seconds
	metrics := t.Usage.Metrics()
	maps.Copy(metrics, t.Metrics)
	t.Metrics = metrics
}

// usageMetrics are those that addUsage has given to any trial.
func (s *Set) usageMetrics() map[string]float64 {
	var most sweeps.Usage
	for _, t := range s.All {
		most.Memory, most.GPUMemory = max(most.Memory, t.Usage.Memory), max(most.GPUMemory, t.Usage.GPUMemory)
	}
	return most.Metrics()
}

// IsUnasked reports whether a name is of one of those, and no program reported it.
func (s *Set) IsUnasked(name string) bool {
	return strings.HasPrefix(name, sweeps.SystemPrefix) && !slices.Contains(s.Metrics, name)
}

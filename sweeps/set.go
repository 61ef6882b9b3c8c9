package sweeps

import (
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/trainer/params"
)

// setting is one --set argument.
type setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Dir   string `json:"dir"` // where it was typed

	kept bool // from an earlier run
}

func (s setting) String() string { return s.Key + "=" + s.Value }

func parseSettings(arguments []string) ([]setting, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	settings := make([]setting, len(arguments))
	for i, argument := range arguments {
		key, value, _ := strings.Cut(argument, "=")
		settings[i] = setting{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value), Dir: dir}
		if settings[i].Key == "" || settings[i].Value == "" || !utf8.ValidString(argument) {
			return nil, usage.Errorf("--set %q: write it as key=value, such as --set beta=0.5 or --set 'beta=[0.5,0.9]'", argument)
		}
	}
	return settings, nil
}

func (s setting) place() place {
	origin := "--set " + s.String()
	if s.kept {
		origin += " (kept from an earlier run; --unset " + s.Key + " forgets it)"
	}
	return place{origin: origin, dir: s.Dir, accepted: s.kept}
}

// node reads the value as YAML only if it starts like a list, a mapping or quoted text,
// so that a path may hold a # or a colon.
func (s setting) node() *node {
	if strings.IndexAny(s.Value, `[{"'`) == 0 {
		return parseYAML(s.Value, s.place())
	}
	return &node{place: s.place(), text: s.Value, bare: true, scalar: plainScalar(s.Value)}
}

// topLevelPath is the key of the file that a setting replaces, or nil if it sets a parameter.
// A name that is both means the file's parameter, unless it is written sweep.NAME.
func (s setting) topLevelPath(parameters map[string]bool, hasProgram bool) []string {
	if parameters[s.Key] || strings.HasPrefix(s.Key, "parameters.") {
		return nil
	}
	outer, inner, dotted := strings.Cut(strings.TrimPrefix(s.Key, "sweep."), ".")
	key, known := spelling.Match(outer, topLevelKeys)
	switch {
	case !known || key == "data" && hasProgram:
		return nil
	case slices.Contains(laterKeys, key) && outer != key: // many programs have a --work_dir
		return nil
	case !dotted:
		return []string{key}
	case slices.Contains([]string{"data", "metric", "early_terminate", "patterns", "published"}, key):
		return []string{key, inner}
	}
	return nil
}

// with is a copy of a mapping in which the key at path has another value. n may be nil.
func (n *node) with(path []string, value *node) *node {
	changed := &node{place: value.place, shape: mapping}
	if n != nil && n.shape == mapping {
		changed.place, changed.keys, changed.items = n.place, slices.Clone(n.keys), slices.Clone(n.items)
	}
	if len(path) > 1 {
		value = n.get(path[0]).with(path[1:], value)
	}
	if i := changed.find(path[0]); i >= 0 {
		changed.items[i] = value
	} else {
		changed.keys = append(changed.keys, &node{place: value.place, text: path[0]})
		changed.items = append(changed.items, value)
	}
	return changed
}

// latest drops the settings that a later one replaces.
func latest(settings []setting) (current []setting) {
	for _, s := range settings {
		current = slices.DeleteFunc(current, func(earlier setting) bool {
			return earlier.Key == s.Key || isSeedKey(earlier.Key) && isSeedKey(s.Key)
		})
		current = append(current, s)
	}
	return current
}

func isSeedKey(key string) bool { return key == "seed" || key == "seeds" }

// Override applies --set arguments to one model's parameters.
func Override(base params.Config, arguments []string) (_ params.Config, err error) {
	settings, err := parseSettings(arguments)
	if err != nil {
		return base, err
	}
	defer catch(&err)
	values := map[string]any{}
	for _, s := range settings {
		p, err := params.Lookup(s.Key)
		if err == nil {
			values[p.Name] = s.node().value()
			_, err = p.Parse(values[p.Name])
		}
		if err != nil {
			return base, s.place().errorf("%w", err)
		}
	}
	return base.With(values)
}

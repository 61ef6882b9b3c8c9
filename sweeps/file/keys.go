package file

import (
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

// keyList holds the top-level keys of a sweep file.
type keyList []sweeps.Key

// keysOf lists the keys of every sweep, and those of each workload.
func keysOf(workloads sweeps.Workloads) keyList {
	keys := keyList{
		{Name: "name"}, {Name: "description"}, {Name: "parameters", Indented: true}, {Name: "rows", Indented: true}, {Name: "exclude"}, {Name: "seeds", Indented: true},
		{Name: "metrics", Later: true}, {Name: "constraints", Later: true}, {Name: "start", Later: true}, {Name: "learn_from", Later: true},
		{Name: "method"}, {Name: "metric", Dotted: true}, {Name: "run_cap"}, {Name: "search_seed"}, {Name: "early_terminate", Dotted: true},
		{Name: "timeout"}, {Name: "retries"}, {Name: "resources", Dotted: true}, {Name: "gpus"}, {Name: "gpu_only"}, {Name: "columns"}, {Name: "sort"}, {Name: "published", Dotted: true},
		{Name: "ablations", Indented: true, Later: true}, {Name: "table", Indented: true, Dotted: true, Later: true},
	}
	for _, w := range workloads {
		keys = append(keys, w.Rules().Keys...)
	}
	return keys
}

func (keys keyList) names() (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

// named gives the zero Key if there is none of that name.
func (keys keyList) named(name string) sweeps.Key {
	if i := slices.IndexFunc(keys, func(key sweeps.Key) bool { return key.Name == name }); i >= 0 {
		return keys[i]
	}
	return sweeps.Key{}
}

// serviceKeys mean something only to the Weights & Biases service.
var serviceKeys = []string{
	"project", "entity", "apiVersion", "kind", "controller", "job", "image_uri", "scheduler", "launch_scheduler_config",
}

// otherNames are what other tools call a key. A search that passed over such a limit would never end.
var otherNames = map[string][]string{
	"run_cap":         {"count", "run_count", "num_runs", "max_runs", "n_trials", "num_trials", "max_trials", "num_samples"},
	"early_terminate": {"early_termination"},
	"parameters":      {"params", "hyperparameters", "search_space"},
}

func (r *reader) readKeys(root *syntax.Node) {
	var unused []string
	for i, key := range root.Keys {
		value := root.Items[i]
		name, known := spelling.Match(key.Text, r.keys.names())
		_, service := spelling.Match(key.Text, serviceKeys)
		switch {
		case r.keys.named(name).Later && value.HoldsAnchor() && (r.Source.Old != nil || !value.IsText() && !r.keys.named(name).Indented):
		case r.Source.Old != nil && value.Line > 0 && slices.Contains([]string{"metrics", "constraints", "start", "learn_from"}, name):
			r.Notice(key.Place, "passed over %s, as 0.2.0 did when it stored this sweep; --set name=OTHER makes a sweep that reads it", name)
		case known && r.top[name] != nil:
			key.Refuse("duplicate key %s; it is first set at %s", name, r.Places[name])
		case known && value.Blank() && r.keys.named(name).Indented:
			key.Refuse("%s is empty; what belongs to it goes on the lines below, indented", name)
		case known && !value.Null():
			r.top[name], r.Places[name] = value, key.Place
		case known, strings.HasPrefix(key.Text, "x-"):
		case service:
			unused = append(unused, key.Text)
		default:
			r.unknown.Keys, r.unknown.Items = append(r.unknown.Keys, key), append(r.unknown.Items, value)
		}
	}
	if len(unused) > 0 {
		r.Notice(syntax.Place{Origin: r.start.Origin}, "passed over what only the W&B service uses: %s", strings.Join(unused, ", "))
	}
}

// checkUnknownKeys passes over what W&B passes over, unless it is a slip for a key that the file lacks.
func (r *reader) checkUnknownKeys() {
	isSweep := r.rules.Parameters == nil || r.top["parameters"] != nil || r.top["rows"] != nil
	for i, key := range r.unknown.Keys {
		value := r.unknown.Items[i]
		meant, slip := spelling.Typo(key.Text, r.keys.names())
		_, isParameter := spelling.Match(key.Text, r.rules.Parameters)
		const misplaced = "unknown key %.80q; a parameter goes under `parameters:`, indented"
		for name, others := range otherNames {
			if _, ok := spelling.Match(key.Text, others); ok && !value.HoldsAnchor() {
				meant, slip = name, true
			}
		}
		switch {
		case key.Text == "seed" && r.top["seeds"] == nil:
			r.RefuseIfNew(key.Place, `unknown key "seed"; did you mean seeds (of the trials) or search_seed (of a search's draws)?`)
		case slip && r.top[meant] == nil && (!r.keys.named(meant).Later || !value.HoldsAnchor()):
			r.RefuseIfNew(key.Place, "unknown key %.80q; did you mean %s?", key.Text, meant)
		case isParameter:
			r.RefuseIfNew(key.Place, misplaced, key.Text)
		case value.HoldsAnchor(): // the key is only there to hold anchors
		case !isSweep: // some other YAML file must not start a sweep of defaults
			r.RefuseIfNew(key.Place, "unknown key %.80q%s", key.Text, syntax.KeyHint(key.Text, r.keys.names()))
		case slices.ContainsFunc([]string{"value", "values", "distribution", "min"}, func(key string) bool { return value.Get(key) != nil }):
			r.Notice(key.Place, "passed over the "+misplaced, key.Text)
		default:
			r.Notice(key.Place, "passed over the unknown key %.80q", key.Text)
		}
	}
}

// topLevelPath is the key of the file that a setting replaces, or nil if it sets a parameter.
// A name that is both means the file's parameter, unless it is written sweep.NAME.
func (r *reader) topLevelPath(s sweeps.Setting, selected bool) []string {
	if r.names[s.Key] || strings.HasPrefix(s.Key, "parameters.") {
		return nil
	}
	outer, inner, dotted := strings.Cut(strings.TrimPrefix(s.Key, "sweep."), ".")
	key, known := spelling.Match(outer, r.keys.names())
	switch {
	case !known || selected && r.keys.named(key).Yields:
		return nil
	case r.keys.named(key).Later && outer != key: // many programs have a --work_dir
		return nil
	case !dotted:
		return []string{key}
	case r.keys.named(key).Dotted:
		return []string{key, inner}
	}
	return nil
}

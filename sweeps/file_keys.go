package sweeps

import (
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/trainer/params"
)

var topLevelKeys = []string{
	"name", "description", "data", "parameters", "rows", "exclude", "seeds",
	"method", "metric", "run_cap", "search_seed", "early_terminate",
	"program", "command", "patterns", "inputs", "workdir", "shared", "timeout", "retries", "gpus", "gpu_only",
	"columns", "sort", "published",
}

// serviceKeys mean something only to the Weights & Biases service.
var serviceKeys = []string{
	"project", "entity", "apiVersion", "kind", "controller", "job", "image_uri", "scheduler", "launch_scheduler_config",
}

// laterKeys are those that 0.2.0 took for a parameter in --set, and passed over if they held anchors.
var laterKeys = []string{"workdir", "shared"}

// otherNames are what other tools call a key. A search that passed over such a limit would never end.
var otherNames = map[string][]string{
	"run_cap":         {"count", "run_count", "num_runs", "max_runs", "n_trials", "num_trials", "max_trials", "num_samples"},
	"early_terminate": {"early_termination"},
	"parameters":      {"params", "hyperparameters", "search_space"},
}

func (r *reader) readKeys(root *node) {
	var unused []string
	for i, key := range root.keys {
		value := root.items[i]
		name, known := spelling.Match(key.text, topLevelKeys)
		_, service := spelling.Match(key.text, serviceKeys)
		switch {
		case slices.Contains(laterKeys, name) && value.holdsAnchor() && (r.source.old != nil || !value.isText()):
		case known && r.top[name] != nil:
			key.refuse("duplicate key %s; it is first set at %s", name, r.places[name])
		case known && value.blank() && slices.Contains([]string{"parameters", "rows", "seeds", "data"}, name):
			key.refuse("%s is empty; what belongs to it goes on the lines below, indented", name)
		case known && !value.null():
			r.top[name], r.places[name] = value, key.place
		case known, strings.HasPrefix(key.text, "x-"):
		case service:
			unused = append(unused, key.text)
		default:
			r.unknown.keys, r.unknown.items = append(r.unknown.keys, key), append(r.unknown.items, value)
		}
	}
	if len(unused) > 0 {
		r.notice(place{origin: r.start.origin}, "passed over what only the W&B service uses: %s", strings.Join(unused, ", "))
	}
}

// checkUnknownKeys passes over what W&B passes over, unless it is a slip for a key that the file lacks.
func (r *reader) checkUnknownKeys() {
	isSweep := r.Command || r.top["parameters"] != nil || r.top["rows"] != nil
	for i, key := range r.unknown.keys {
		value := r.unknown.items[i]
		meant, slip := spelling.Typo(key.text, topLevelKeys)
		_, notTrainers := params.Lookup(key.text)
		const misplaced = "unknown key %.80q; a parameter goes under `parameters:`, indented"
		for name, others := range otherNames {
			if _, ok := spelling.Match(key.text, others); ok && !value.holdsAnchor() {
				meant, slip = name, true
			}
		}
		switch {
		case key.text == "seed" && r.top["seeds"] == nil:
			r.object(key.place, `unknown key "seed"; did you mean seeds (of the trials) or search_seed (of a search's draws)?`)
		case slip && r.top[meant] == nil && (!slices.Contains(laterKeys, meant) || !value.holdsAnchor()):
			r.object(key.place, "unknown key %.80q; did you mean %s?", key.text, meant)
		case notTrainers == nil && !r.Command:
			r.object(key.place, misplaced, key.text)
		case value.holdsAnchor(): // it is there for those
		case !isSweep: // some other YAML file must not start the trainer
			r.object(key.place, "unknown key %.80q%s", key.text, keyHint(key.text, topLevelKeys))
		case slices.ContainsFunc([]string{"value", "values", "distribution", "min"}, func(key string) bool { return value.get(key) != nil }):
			r.notice(key.place, "passed over the "+misplaced, key.text)
		default:
			r.notice(key.place, "passed over the unknown key %.80q", key.text)
		}
	}
}

func (n *node) holdsAnchor() bool {
	return n.anchored || slices.ContainsFunc(n.items, func(item *node) bool { return item.anchored })
}

// isText is true of text, and of a list of texts.
func (n *node) isText() bool {
	return !slices.ContainsFunc(n.each(), func(item *node) bool {
		_, isText := item.scalar.(string)
		return !isText
	})
}

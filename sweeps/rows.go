package sweeps

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps/literal"
)

// maxCells bounds rows × parameters.
const maxCells = 20_000_000

// row is a set of trials. A file without rows has one that sets nothing.
type row struct {
	at         place // zero for that one
	label      string
	published  json.RawMessage
	parameters []*parameter // the file's, with the row's own and then those of --set in their place
	seeds      []int64      // nil if a parameter gives the seed, or nothing does
}

func (w *row) find(name string) int {
	return slices.IndexFunc(w.parameters, func(p *parameter) bool { return p.name == name })
}

func (r *reader) readRows() {
	r.nameOverrides()
	var common []*parameter
	if n := r.top["parameters"]; n != nil {
		n.mustMap("parameters")
		common = r.readParameters(n.keys, n.items, nil)
	}
	written := []*row{{}}
	if n := r.top["rows"]; n != nil {
		if n.shape != list || len(n.items) == 0 {
			n.refuse("rows must be a list of at least one mapping, such as `- {label: ours, luma: true}`")
		}
		if len(n.items)*len(common) > maxCells {
			n.refuse("%d rows of %d parameters are too many", len(n.items), len(common))
		}
		written = written[:0]
		for _, item := range n.items {
			written = append(written, r.readRow(item))
		}
	}
	overrides := r.readOverrides()
	for _, w := range written {
		own := w.parameters
		w.parameters = replace(replace(slices.Clone(common), own), overrides)
		for _, p := range own {
			p.inRow = true
			r.nest(p)
		}
	}
	r.rows = written
	r.readSeeds(common, overrides)

	listed := map[string]bool{}
	for _, w := range r.rows {
		for _, p := range w.parameters {
			if !listed[p.name] {
				listed[p.name], r.Parameters = true, append(r.Parameters, p.name)
			}
		}
	}
}

func (n *node) isLabels() bool {
	return !slices.ContainsFunc(n.each(), func(item *node) bool { return item.shape != scalar })
}

// rowsLabelled keeps the rows whose labels n lists.
func rowsLabelled(rows, n *node) *node {
	chosen, wanted := &node{place: n.place, shape: list}, n.words("a label")
	var labels []string
	for _, row := range rows.each() {
		if label := row.get("label"); label != nil {
			if labels = append(labels, label.word("label")); slices.Contains(wanted, label.word("label")) {
				chosen.items = append(chosen.items, row)
			}
		}
	}
	for _, label := range wanted {
		if !slices.Contains(labels, label) {
			n.refuse("no row has the label %q%s", label, spelling.Hint(label, labels))
		}
	}
	return chosen
}

// replace puts each of others in the place of its namesake, or at the end.
func replace(parameters, others []*parameter) []*parameter {
	index := make(map[string]*parameter, len(others))
	for _, p := range others {
		index[p.name] = p
	}
	for i, p := range parameters {
		if other := index[p.name]; other != nil {
			parameters[i] = other
			delete(index, p.name)
		}
	}
	for _, p := range others {
		if index[p.name] == p {
			parameters = append(parameters, p)
		}
	}
	return parameters
}

func (r *reader) readRow(n *node) *row {
	n.mustMap("a row")
	w := &row{at: n.place}
	var keys, items []*node
	for i, key := range n.keys {
		switch item := n.items[i]; strings.ToLower(key.text) {
		case "label":
			w.label, r.Labelled = item.word("label"), true
		case "published":
			w.published = r.readPublishedValues(item)
		default:
			if meant, slip := spelling.Slip(key.text, []string{"label", "published"}); slip && !r.Command {
				key.refuse("unknown key %q in a row; did you mean %s?", key.text, meant)
			}
			keys, items = append(keys, key), append(items, item)
		}
	}
	w.parameters = r.readParameters(keys, items, nil)
	return w
}

func (r *reader) readPublishedValues(n *node) json.RawMessage {
	n.mustMap("published")
	values := make(literal.Map, len(n.keys))
	for i, key := range n.keys {
		name, known := spelling.Match(key.text, trainerMetrics)
		if r.Command {
			name = key.text
		} else if !known {
			key.refuse("the built-in trainer reports no metric %s%s", key.shown(), keyHint(key.text, trainerMetrics))
		}
		n.items[i].word("a published value")
		values[i] = literal.Entry{Key: name, Value: n.items[i].value()}
	}
	if r.Published == nil {
		r.Published = &Published{}
	}
	return literal.AppendJSON(nil, values)
}

// nameOverrides spells the key of each --set as the parameter that it replaces.
func (r *reader) nameOverrides() {
	names := slices.Sorted(maps.Keys(r.names))
	r.replaced = map[string]bool{}
	for i, s := range r.overrides {
		name := strings.TrimPrefix(s.Key, "parameters.")
		if outer := name[:max(strings.LastIndexByte(name, '.'), 0)]; !r.names[name] && r.names[outer] {
			s.place().refuse("--set replaces a parameter whole, as in --set '%s={min: 0.1, max: 0.5}'", outer)
		}
		if known, ok := spelling.Match(name, names); ok && !r.names[name] {
			name = known
		} else if meant, slip := spelling.Slip(name, names); r.Command && slip && !r.names[name] {
			r.notice(s.place(), "the file has no parameter %s, so this adds one; did you mean %s?", name, meant)
		}
		name = r.properName(name)
		r.overrides[i].Key, r.replaced[name] = name, true
		if !strings.HasPrefix(s.Key, "parameters.") {
			r.source.Settings[slices.Index(r.source.Settings, s)].Key = name // so that another spelling replaces it later
		}
	}
}

func (r *reader) readOverrides() (overrides []*parameter) {
	for _, s := range r.overrides {
		p := r.readParameter([]string{s.Key}, s.place(), s.node())
		r.nest(p)
		overrides = append(overrides, p)
	}
	return overrides
}

// readSeeds settles which of seeds and a parameter named seed holds: the one from --set, then a row's.
func (r *reader) readSeeds(common, overrides []*parameter) {
	n := r.top["seeds"]
	isSeed := func(p *parameter) bool { return p.name == "seed" }
	if n == nil || slices.ContainsFunc(overrides, isSeed) {
		return
	}
	fromSet := n.line == 0
	if i := slices.IndexFunc(common, isSeed); i >= 0 && !fromSet {
		r.places["seeds"].refuse("seeds and the parameter seed (%s) both set the seed; keep one", common[i].at)
	}
	seen := map[int64]bool{}
	for _, item := range n.each() {
		if seed := item.integer("each seed", 0, 1<<53-1); !seen[seed] {
			seen[seed], r.seeds = true, append(r.seeds, seed)
		}
	}
	if n.shape == scalar && r.seeds[0] > 1 {
		r.notice(n.place, "this is the one seed %s; several are written as a list, such as [1, 2, 3]", n.text)
	}
	if len(r.seeds) == 0 {
		n.refuse("seeds is empty: it needs at least one")
	}
	if r.RunCap > 0 && r.RunCap < len(r.seeds) {
		r.top["run_cap"].refuse("run_cap counts trials, and one configuration needs %d, one for each seed", len(r.seeds))
	}
	for _, w := range r.rows {
		i := w.find("seed")
		if i >= 0 && !fromSet {
			continue
		}
		if w.seeds = r.seeds; i >= 0 { // it stays as the place of a program's --seed argument
			p := w.parameters[i]
			w.parameters[i] = &parameter{name: p.name, path: p.path, at: n.place, trainer: p.trainer, values: []any{r.seeds[0]}}
		}
	}
}

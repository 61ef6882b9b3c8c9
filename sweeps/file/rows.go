package file

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// maxCells bounds rows × parameters.
const maxCells = 20_000_000

func (r *reader) readRows() {
	r.nameOverrides()
	var common []*sweeps.Parameter
	if n := r.top["parameters"]; n != nil {
		n.MustMap("parameters")
		common = r.readParameters(n.Keys, n.Items, nil)
	}
	written := []*sweeps.Row{{}}
	if n := r.top["rows"]; n != nil {
		if n.Shape != syntax.List || len(n.Items) == 0 {
			n.Refuse("rows must be a list of at least one mapping, such as `- {label: ours, luma: true}`")
			return
		}
		if len(n.Items)*len(common) > maxCells {
			n.Refuse("%d rows of %d parameters are too many", len(n.Items), len(common))
			return
		}
		written = written[:0]
		for _, item := range n.Items {
			written = append(written, r.readRow(item))
		}
	}
	overrides := r.readOverrides()
	if r.start.Failed() {
		return
	}
	for _, w := range written {
		own := w.Parameters
		w.Parameters = replace(replace(slices.Clone(common), own), overrides)
		for _, p := range own {
			p.InRow = true
			r.nest(p)
		}
	}
	r.Rows = written
	r.readSeeds(common, overrides)

	listed := map[string]bool{}
	for _, w := range r.Rows {
		for _, p := range w.Parameters {
			if !listed[p.Name] {
				listed[p.Name], r.Parameters = true, append(r.Parameters, p.Name)
			}
		}
	}
}

func isLabels(n *syntax.Node) bool {
	return !slices.ContainsFunc(n.Each(), func(item *syntax.Node) bool { return item.Shape != syntax.Scalar })
}

// rowsLabelled keeps the rows whose labels n lists.
func rowsLabelled(rows, n *syntax.Node) *syntax.Node {
	chosen, wanted := &syntax.Node{Place: n.Place, Shape: syntax.List}, n.Words("a label")
	var labels []string
	for _, item := range rows.Each() {
		if label := item.Get("label"); label != nil {
			if labels = append(labels, label.Word("label")); slices.Contains(wanted, label.Word("label")) {
				chosen.Items = append(chosen.Items, item)
			}
		}
	}
	for _, label := range wanted {
		if !slices.Contains(labels, label) {
			n.Refuse("no row has the label %q%s", label, spelling.Hint(label, labels))
		}
	}
	return chosen
}

// replace puts each of others in the place of its namesake, or at the end.
func replace(parameters, others []*sweeps.Parameter) []*sweeps.Parameter {
	index := make(map[string]*sweeps.Parameter, len(others))
	for _, p := range others {
		index[p.Name] = p
	}
	for i, p := range parameters {
		if other := index[p.Name]; other != nil {
			if parameters[i] = other; other.When == nil { // other values do not change when it applies
				other.When = p.When
			}
			delete(index, p.Name)
		}
	}
	for _, p := range others {
		if index[p.Name] == p {
			parameters = append(parameters, p)
		}
	}
	return parameters
}

func (r *reader) readRow(n *syntax.Node) *sweeps.Row {
	n.MustMap("a row")
	w := &sweeps.Row{At: n.Place}
	var keys, items []*syntax.Node
	for i, key := range n.Keys {
		switch item := n.Items[i]; strings.ToLower(key.Text) {
		case "label":
			w.Label, r.Labelled = item.Word("label"), true
		case "published":
			w.Published = r.readPublishedValues(item)
		default:
			if meant, slip := spelling.Slip(key.Text, []string{"label", "published"}); slip && r.rules.Parameters != nil {
				key.Refuse("unknown key %q in a row; did you mean %s?", key.Text, meant)
			}
			keys, items = append(keys, key), append(items, item)
		}
	}
	w.Parameters = r.readParameters(keys, items, nil)
	return w
}

func (r *reader) readPublishedValues(n *syntax.Node) json.RawMessage {
	n.MustMap("published")
	values := make(literal.Map, len(n.Keys))
	for i, key := range n.Keys {
		name, known := spelling.Match(key.Text, r.rules.Metrics)
		if r.rules.Metrics == nil {
			name = key.Text
		} else if !known {
			key.Refuse("%s reports no metric %s%s", r.rules.Title, key.Shown(), syntax.KeyHint(key.Text, r.rules.Metrics))
		}
		n.Items[i].Word("a published value")
		values[i] = literal.Entry{Key: name, Value: n.Items[i].Value()}
	}
	if r.Published == nil {
		r.Published = &sweeps.Published{}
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
			s.Place(r.start.Mistake).Refuse("--set replaces a parameter whole, as in --set '%s={min: 0.1, max: 0.5}'", outer)
		}
		if known, ok := spelling.Match(name, names); ok && !r.names[name] {
			name = known
		} else if meant, slip := spelling.Slip(name, names); r.rules.Parameters == nil && slip && !r.names[name] {
			r.Notice(s.Place(r.start.Mistake), "the file has no parameter %s, so this adds one; did you mean %s?", name, meant)
		}
		name = r.properName(name)
		r.overrides[i].Key, r.replaced[name] = name, true
		if !strings.HasPrefix(s.Key, "parameters.") {
			r.Source.Settings[slices.Index(r.Source.Settings, s)].Key = name // so that another spelling replaces it later
		}
	}
}

func (r *reader) readOverrides() (overrides []*sweeps.Parameter) {
	for _, s := range r.overrides {
		n := s.Node(r.start.Mistake)
		p := r.readParameter([]string{s.Key}, s.Place(r.start.Mistake), n)
		p.When = r.readWhen(n.Get("when"), "")
		r.nest(p)
		overrides = append(overrides, p)
	}
	return overrides
}

// readSeeds settles which of seeds and a parameter named seed holds: the one from --set, then a row's.
func (r *reader) readSeeds(common, overrides []*sweeps.Parameter) {
	n := r.top["seeds"]
	isSeed := func(p *sweeps.Parameter) bool { return p.Name == "seed" }
	if n == nil || slices.ContainsFunc(overrides, isSeed) {
		return
	}
	fromSet := n.Line == 0
	if i := slices.IndexFunc(common, isSeed); i >= 0 && !fromSet {
		r.Places["seeds"].Refuse("seeds and the parameter seed (%s) both set the seed; keep one", common[i].At)
	}
	seen := map[int64]bool{}
	for _, item := range n.Each() {
		if seed := item.Integer("each seed", 0, 1<<53-1); !seen[seed] {
			seen[seed], r.Seeds = true, append(r.Seeds, seed)
		}
	}
	if n.Shape == syntax.Scalar && r.Seeds[0] > 1 {
		r.Notice(n.Place, "this is the one seed %s; several are written as a list, such as [1, 2, 3]", n.Text)
	}
	if len(r.Seeds) == 0 {
		n.Refuse("seeds is empty: it needs at least one")
		return
	}
	if r.RunCap > 0 && r.RunCap < len(r.Seeds) {
		r.top["run_cap"].Refuse("run_cap counts trials, and one configuration needs %d, one for each seed", len(r.Seeds))
	}
	for _, w := range r.Rows {
		i := w.Find("seed")
		if i >= 0 && !fromSet {
			continue
		}
		if w.Seeds = r.Seeds; i >= 0 { // it stays as the place of a program's --seed argument
			p := w.Parameters[i]
			w.Parameters[i] = &sweeps.Parameter{Name: p.Name, Path: p.Path, At: n.Place, Type: p.Type, Values: []any{r.Seeds[0]}}
		}
	}
}

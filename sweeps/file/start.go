package file

import (
	"slices"

	"ablate/internal/spelling"
	"ablate/sweeps/literal"
	"ablate/sweeps/search"
	"ablate/sweeps/syntax"
)

// readStart reads what a search begins from: configurations to run first, and sweeps to learn from.
func (r *reader) readStart() {
	if n := r.top["learn_from"]; n != nil && r.Method != "bayes" {
		r.Notice(n.Place, "passed over learn_from, which only `method: bayes` uses")
	} else if r.LearnFrom = n.Words("learn_from"); slices.Contains(r.LearnFrom, r.Name) {
		n.Refuse("a search learns from its own trials anyway; learn_from names other sweeps")
	}
	n := r.top["start"]
	if n != nil && !r.Searching() {
		r.Notice(n.Place, "passed over start, since a grid runs every configuration")
		return
	}
	for _, item := range n.Each() {
		item.MustMap("each item of start")
		values := map[string]any{}
		if r.readStartValues(values, "", item); item.Failed() {
			return
		}
		if err := search.CheckStart(r.Sweep, values); err != nil {
			item.Refuse("this item of start cannot run: %w", err)
		}
		r.Start = append(r.Start, values)
	}
}

// readStartValues takes nested parameters by their dotted names, or as mappings.
func (r *reader) readStartValues(values map[string]any, prefix string, n *syntax.Node) {
	for i, key := range n.Keys {
		name, item := r.properName(prefix+key.Text), n.Items[i]
		if r.Groups[name] != nil && item.Shape == syntax.Mapping {
			r.readStartValues(values, name+".", item)
			continue
		}
		for _, w := range r.Rows {
			if j := w.Find(name); j >= 0 {
				values[name] = r.Setup.Check(w.Parameters[j], item.Value(), item)
				// Among words, as in [en, no], a switch word is text.
				if p := w.Parameters[j]; item.Bare && slices.ContainsFunc(p.Values, func(v any) bool { return literal.Key(v) == literal.Key(item.Text) }) {
					values[name] = item.Text
				}
				break
			}
		}
		if _, ok := values[name]; !ok {
			key.Refuse("start names %s, which is no parameter of this sweep%s", key.Shown(), spelling.Hint(name, r.Parameters))
		}
	}
}

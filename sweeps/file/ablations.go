package file

import (
	"slices"

	"ablate/internal/spelling"
	"ablate/sweeps/syntax"
)

// expandAblations writes `ablations` as rows: the full model, each change, and then the file's own rows.
// An entry that changes nothing gives the full model its name.
func (r *reader) expandAblations(root *syntax.Node) *syntax.Node {
	n := root.Get("ablations")
	if n == nil || n.Null() || r.Source.Old != nil {
		return root
	}
	if n.Shape != syntax.Mapping || len(n.Keys) == 0 {
		n.Refuse("ablations must name at least one change, such as `no dropout: {dropout: 0}`")
		return root
	}
	labelled := func(change, label *syntax.Node) *syntax.Node {
		row := change.With([]string{"label"}, label)
		row.Place = label.Place
		return row
	}
	rows := []*syntax.Node{labelled(nil, &syntax.Node{Place: n.Place, Text: "full model", Scalar: "full model"})}
	var common []string
	if parameters := root.Get("parameters"); parameters != nil {
		for _, key := range parameters.Keys {
			common = append(common, key.Text)
		}
	}
	for i, label := range n.Keys {
		change := n.Items[i]
		change.MustMap("the ablation " + label.Shown())
		for _, key := range change.Keys {
			if meant, slip := spelling.Slip(key.Text, common); slip && root.Get("parameters").Get(key.Text) == nil {
				r.Notice(key.Place, "the full model has no parameter %s, so this adds one; did you mean %s?", key.Text, meant)
			}
		}
		if slices.ContainsFunc(change.Keys, func(key *syntax.Node) bool { return key.Text != "published" }) {
			rows = append(rows, labelled(change, label))
		} else if r.Baseline == "" {
			rows[0], r.Baseline = labelled(change, label), label.Text
		} else {
			label.Refuse("%s and %q both change nothing; only the full model may", label.Shown(), r.Baseline)
		}
	}
	r.Baseline = rows[0].Get("label").Text
	rows = append(rows, root.Get("rows").Each()...)
	if slices.ContainsFunc(rows[1:], func(row *syntax.Node) bool { return row.Get("label").Word("label") == r.Baseline }) {
		n.Refuse("%q is the row that changes nothing: put its values under `parameters:`", r.Baseline)
	}
	return root.With([]string{"rows"}, &syntax.Node{Place: n.Place, Shape: syntax.List, Items: rows})
}

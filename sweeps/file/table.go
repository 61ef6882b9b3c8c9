package file

import (
	"os"
	"slices"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

func (r *reader) readTable() {
	known := slices.Concat(r.rules.Parameters, r.rules.Metrics)
	column := func(n *syntax.Node, what string) string {
		if r.rules.Parameters == nil {
			return n.Word(what)
		}
		name, ok := spelling.Match(n.Word(what), known)
		if !ok {
			n.Refuse("%s: %s is neither a parameter nor a metric%s", what, n.Shown(), spelling.Hint(n.Text, known))
		}
		return name
	}
	for _, item := range r.top["columns"].Each() {
		r.Columns = append(r.Columns, column(item, "columns"))
	}
	if n := r.top["sort"]; n != nil {
		r.Sort = column(n, "sort")
	}
	if n := r.top["published"]; n != nil {
		fields := n.Fields("published", "source", "data", "notes")
		r.Published = &sweeps.Published{
			Source: fields["source"].Word("published.source"),
			Data:   fields["data"].Word("published.data"),
			Notes:  fields["notes"].Words("published.notes"),
		}
	}
	if !slices.ContainsFunc(r.Rows, func(w *sweeps.Row) bool { return w.Label == r.Baseline }) { // --set rows left it out
		r.Baseline = ""
	}
	if r.Source.Old == nil {
		r.Table = readLayout(r.top["table"])
	}
}

// TableOf reads `table` from the file that a SWEEP argument names, so that an edit shows without a run.
// For a name, or a pipe, it gives the stored one.
func TableOf(argument string, stored sweeps.Table) (sweeps.Table, error) {
	if info, err := os.Stat(argument); err != nil || !info.Mode().IsRegular() {
		return stored, nil
	}
	src, isFile, err := Load("", argument)
	if err != nil || !isFile {
		return stored, err
	}
	r := newReader(nil, src)
	r.applySettings()
	t := readLayout(r.top["table"])
	return t, *r.start.Mistake
}

func readLayout(n *syntax.Node) (t sweeps.Table) {
	if n == nil {
		return t
	}
	f := n.Fields("table", "where", "maximize", "minimize", "columns", "sort", "rows", "cols", "percent", "order",
		"at", "baseline", "caption", "label", "delta", "width", "digits", "headings", "groups")
	for key, list := range map[string]*[]string{"where": &t.Where, "maximize": &t.Maximize, "minimize": &t.Minimize,
		"columns": &t.Columns, "sort": &t.Sort, "rows": &t.Rows, "cols": &t.Cols, "percent": &t.Percent, "order": &t.Order} {
		*list = f[key].Words("table." + key)
	}
	for key, word := range map[string]*string{"at": &t.At, "baseline": &t.Baseline, "caption": &t.Caption, "label": &t.Label} {
		*word = f[key].Word("table." + key)
	}
	if n := f["delta"]; n != nil {
		t.Delta = n.Option("table.delta", sweeps.Deltas...)
	}
	if n := f["width"]; n != nil {
		t.Width = n.Option("table.width", "one", "two")
	}
	if n := f["digits"]; n != nil {
		t.Digits = int(n.Integer("table.digits", 1, 17))
	}
	if n := f["headings"]; n != nil {
		n.MustMap("table.headings")
		t.Headings = map[string]string{}
		for i, key := range n.Keys {
			t.Headings[key.Text] = n.Items[i].Word("a heading")
		}
	}
	if n := f["groups"]; n != nil {
		n.MustMap("table.groups")
		for i, key := range n.Keys {
			t.Groups = append(t.Groups, sweeps.RowGroup{Title: key.Text, Rows: n.Items[i].Words("a group's row")})
		}
	}
	return t
}

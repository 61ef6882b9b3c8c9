// Package table turns a sweep's results into tables: the results themselves, the
// effect of each factor, and lists of trials and of metric points.
package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
)

// Options shape a table. The zero value gives a row for each configuration.
type Options struct {
	Columns    []string // parameters, and metrics in which * stands for any text
	Sort       []string // keys for Set.Sort
	Top        int      // keep so many rows; 0 keeps all
	Rows, Cols []string // parameters to pivot on
	Baseline   string   // a label, a trial, or settings such as "optimizer=adam"
	EachSeed   bool     // a row for each trial
	Provenance bool
	Digits     int // significant ones; 0 leaves it to each metric
	sweeps.Look

	keptOrder bool // Order and Groups are the file's, which may name rows that this run left out
}

// Print writes a sweep's table as its file lays it out. If that cannot be, as when a metric never came, it says why under the plain one.
func Print(ctx context.Context, w io.Writer, db store.Reader, workloads sweeps.Workloads, sweep string, format tabular.Format) error {
	s, err := results.Load(ctx, db, workloads, sweep)
	if err != nil {
		return err
	}
	var out *Table
	if err = s.Apply(ctx, ViewOr(results.View{}, s.About.Table)); err == nil {
		out, err = Build(s, Options{}.Or(s), format)
	}
	if why := err; usage.Is(why) {
		if s, err = results.Load(ctx, db, workloads, sweep); err != nil {
			return err
		}
		if out, err = Build(s, Options{}, format); err == nil {
			out.Notes = append(out.Notes, "The file's `table` is not applied: "+why.Error())
		}
	}
	if err != nil {
		return err
	}
	return out.Write(w, format)
}

// builder collects a table's columns and notes.
type builder struct {
	Options
	sweep   *results.Set
	format  tabular.Format
	exact   bool // one plain value a cell, for programs
	metrics []string
	rows    []*results.Group
	columns []column
	notes   []string

	comments []string // for the author alone
	percent  []string // the metrics that Percent matches
	usualN   int      // how many trials a cell has unless it says otherwise; 0 if a column gives that
}

type column struct {
	tabular.Column
	cell   func(row *results.Group) any
	metric string // if the cells are its means
}

func (b *builder) add(group, name string, cell func(row *results.Group) any) {
	b.columns = append(b.columns, column{Column: tabular.Column{Group: group, Name: name}, cell: cell})
}

func (b *builder) note(format string, args ...any) {
	text := format
	if len(args) > 0 {
		text = fmt.Sprintf(format, args...)
	}
	if !slices.Contains(b.notes, text) {
		b.notes = append(b.notes, text)
	}
}

func (b *builder) onTerminal() bool { return cmp.Or(b.format, tabular.Terminal) == tabular.Terminal }

func (b *builder) some(holds func(row *results.Group) bool) bool {
	return slices.ContainsFunc(b.rows, holds)
}

// Web is the format of a table that becomes a web page. It is for people, and marks the best in bold.
const Web tabular.Format = "web"

// Table is the cells, and what stands behind its rows and columns.
type Table struct {
	*tabular.Table
	Groups  []*results.Group // for each row
	Fields  int              // how many leading columns are the label and parameters
	Metrics map[int]string   // the columns that hold a metric's own values
}

// Build makes the table that suits a format: people get "mean ± deviation" in
// one cell, and programs get each number in a column of its own.
func Build(s *results.Set, o Options, format tabular.Format) (*Table, error) {
	if o.Top < 0 || o.Digits < 0 || o.Digits > 17 {
		return nil, usage.Errorf("--top must not be negative, and --digits goes from 1 to 17")
	}
	b := &builder{Options: o, sweep: s, format: format, exact: format.ForPrograms()}
	b.noteWarnings()
	keys, err := b.choose()
	if err := cmp.Or(err, b.checkLook()); err != nil {
		return nil, err
	}
	if err := b.arrange(keys); err != nil {
		return nil, err
	}
	titles, err := b.reorder(keys)
	if err != nil {
		return nil, err
	}
	everyRow := b.rows
	if o.Top > 0 && len(b.rows) > o.Top {
		b.note("The first %d of %d rows.", o.Top, len(b.rows))
		b.rows = b.rows[:o.Top]
	}
	b.addKeys(keys)
	out := &tabular.Table{Title: s.Title(), Keys: len(b.columns), Sections: map[int]string{},
		LaTeX: tabular.Placement{Caption: o.Caption, Label: o.Label, Wide: o.Width == "two"}}
	if o.Caption != "" { // a note still says if the data is synthetic
		out.Title = o.Caption
	}
	for i, row := range b.rows {
		if titles[row] != "" && (i == 0 || titles[row] != titles[b.rows[i-1]]) {
			out.Sections[i] = titles[row]
		}
	}
	t := &Table{Table: out, Groups: b.rows, Fields: len(b.columns), Metrics: map[int]string{}}
	if s.About.Labelled && !b.pivoted() && labelsDiffer(b.rows) {
		out.Keys = 1
	}
	if len(o.Cols) > 0 {
		err = b.addPivot(keys, everyRow)
	} else {
		err = b.addResults(keys, everyRow)
	}
	if err != nil {
		return nil, err
	}
	b.addProvenance()
	b.noteFailures()
	b.noteUnusedHeadings()
	b.fill(out)
	for i, c := range b.columns {
		if c.metric != "" {
			t.Metrics[i] = c.metric
		}
	}
	return t, nil
}

func labelsDiffer(rows []*results.Group) bool {
	labels := results.Each(rows, func(row *results.Group) string { return row.First().Label })
	slices.Sort(labels)
	return len(slices.Compact(labels)) == len(rows)
}

func (b *builder) fill(out *tabular.Table) {
	for _, c := range b.columns {
		out.Columns = append(out.Columns, c.Column)
	}
	for _, row := range b.rows {
		out.Rows = append(out.Rows, results.Each(b.columns, func(c column) tabular.Cell { return tabular.Of(c.cell(row)) }))
	}
	out.Notes, out.Comments = b.notes, b.comments // last, since cells add to them
}

// arrange makes the rows and puts them in order.
func (b *builder) arrange(keys []string) error {
	order := b.Sort
	if b.pivoted() {
		b.rows = b.groupBy(b.sweep.Trials, keys)
		b.noteAveraging(keys)
	} else {
		b.rows = results.Configurations(b.sweep.Trials)
		if b.EachSeed {
			b.rows = results.Singly(b.sweep.Trials)
		}
		if len(order) == 0 {
			order = b.sweep.DefaultOrder()
		}
	}
	return b.sweep.Sort(b.rows, order)
}

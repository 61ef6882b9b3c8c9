package sweeps

// Table is the sweep file's `table`: the flags of `ablate table`, kept with the sweep.
type Table struct {
	Where, Maximize, Minimize []string `json:",omitempty"`
	Columns, Sort, Rows, Cols []string `json:",omitempty"`
	At, Baseline              string   `json:",omitempty"`
	Digits                    int      `json:",omitempty"`
	Look
}

// Look is how a table is set. It changes no value.
type Look struct {
	Percent  []string          `json:",omitempty"` // metrics to show times 100; * stands for any text
	Headings map[string]string `json:",omitempty"` // what to print for a metric, a parameter, a value or a label
	Order    []string          `json:",omitempty"` // the rows that come first
	Groups   []RowGroup        `json:",omitempty"`
	Delta    string            `json:",omitempty"` // one of Deltas

	Caption, Label string `json:",omitempty"`
	Width          string `json:",omitempty"` // one or two columns of a LaTeX page
}

// Deltas are the ways to show a difference from the baseline: with its interval, alone, or only by its marks of significance.
var Deltas = []string{"interval", "mean", "marks"}

// RowGroup is rows under a title of their own.
type RowGroup struct {
	Title string
	Rows  []string
}

// Package cost makes tables of models' parameters and multiply-accumulates, counted from their graphs.
package cost

import (
	"fmt"
	"io"
	"strings"

	"ablate/internal/usage"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/trainer/model"
	"ablate/trainer/params"
)

// Row is one model's cost.
type Row struct {
	Label      string  `json:"label,omitempty"`
	Parameters int     `json:"parameters"`
	GMAC       float64 `json:"gmac"`
}

func count(label string, c params.Config) Row {
	parameters, macs := model.Cost(c)
	return Row{label, parameters, float64(macs) / 1e9}
}

// WriteSweep prints the cost of each configuration of a sweep, and how it differs from the first.
func WriteSweep(w io.Writer, format tabular.Format, s *sweeps.Sweep, trials []sweeps.Trial) error {
	if s.Command {
		return usage.Errorf("sweep %q runs a command, and cost counts the built-in model", s.Name)
	}
	var rows []Row
	counted, listed := map[params.Network]Row{}, map[string]bool{}
	for _, trial := range trials {
		if listed[trial.Configuration] {
			continue
		}
		config, err := params.Parse(trial.Params)
		if err != nil {
			return err
		}
		row, ok := counted[config.Network()]
		if !ok {
			row = count("", config)
			counted[config.Network()] = row
		}
		row.Label = strings.TrimSuffix(trial.Title, fmt.Sprint(" seed=", trial.Seed))
		rows, listed[trial.Configuration] = append(rows, row), true
	}
	return compare(rows).Write(w, format)
}

const method = "GMAC: of both networks for one picture, a transposed convolution counted per output pixel."

// WriteOne prints one model's cost.
func WriteOne(w io.Writer, format tabular.Format, c params.Config) error {
	row := count("", c)
	if format == tabular.JSON {
		return tabular.WriteJSON(w, row)
	}
	table := tabular.Table{Columns: tabular.Columns("parameters", "gmac"), Notes: []string{method}}
	table.Add(row.Parameters, tabular.Number(row.GMAC, 2))
	return table.Write(w, format)
}

func compare(rows []Row) *tabular.Table {
	table := &tabular.Table{
		Columns: tabular.Columns("label", "parameters", "gmac", "added_parameters", "gmac_change_%"),
		Keys:    1, Notes: []string{method, "Changes are from the first row."},
	}
	for _, row := range rows {
		table.Add(row.Label, row.Parameters, tabular.Number(row.GMAC, 2), signed(float64(row.Parameters-rows[0].Parameters), 0),
			signed(100*(row.GMAC/rows[0].GMAC-1), 2))
	}
	return table
}

func signed(value float64, decimals int) tabular.Cell {
	return tabular.Cell{Value: value, Text: fmt.Sprintf("%+.*f", decimals, value)}
}

// published is the cost table of PixInWav2, as changes from its first row: 962,128 parameters and 34.6 GMAC.
var published = []struct {
	carrier, embedding, container string
	addedParameters, gmacChange   float64
}{
	{"magnitude", "stretch", "small", 0, 0},
	{"both", "stretch", "small", 962_131, 100},
	{"magnitude", "replicate", "small", 0, 0},
	{"magnitude", "w-replicate", "small", 4, 0},
	{"magnitude", "ws-replicate", "small", 584, -32.89},
	{"magnitude", "multichannel", "small", 12_735, -81.68},
	{"magnitude", "stretch", "large", 0, 200},
	{"magnitude", "replicate", "large", 0, 200},
	{"magnitude", "w-replicate", "large", 4, 200},
	{"magnitude", "ws-replicate", "large", 4_103, -30.23},
	{"magnitude", "multichannel", "large", 67_695, -73.20},
}

// WritePaper prints the paper's table, ours beside the published. As JSON it is the first row's cost, with all under "rows".
func WritePaper(w io.Writer, format tabular.Format) error {
	var rows []Row
	for _, p := range published {
		c := params.Default()
		c.Carrier, c.Embedding, c.Container = p.carrier, p.embedding, p.container
		label := p.embedding + ", " + p.container
		if p.carrier == "both" {
			label += ", magnitude and phase"
		}
		rows = append(rows, count(label, c))
	}
	table := compare(rows)
	table.Title = "The cost table of PixInWav2"
	for _, name := range []string{"added_parameters", "gmac_change_%"} {
		table.Columns = append(table.Columns, tabular.Column{Group: "published", Name: name})
	}
	table.Notes = append(table.Notes, "Published for the first row: 962128 parameters and 34.6 GMAC.")
	for i, p := range published {
		table.Rows[i] = append(table.Rows[i], signed(p.addedParameters, 0), signed(p.gmacChange, 2))
	}
	if format == tabular.JSON {
		return tabular.WriteJSON(w, map[string]any{"parameters": rows[0].Parameters, "gmac": rows[0].GMAC, "rows": rows})
	}
	return table.Write(w, format)
}

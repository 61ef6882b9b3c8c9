package trained

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"ablate/results/tabular"
)

// Write prints the scores. JSON is one object of metrics, with those of each wet share under "by_wet".
func (s *Scores) Write(w io.Writer, format tabular.Format) error {
	if format == tabular.JSON {
		object := floats(s.Metrics)
		var rows []map[string]any
		for i, metrics := range s.ByWet {
			rows = append(rows, floats(metrics))
			rows[i]["wet"] = s.Wet[i]
		}
		if rows != nil {
			object["by_wet"] = rows
		}
		return tabular.WriteJSON(w, object)
	}

	names := []string{"ssim", "psnr", "snr", "chroma", "loss", "waveform_loss"}
	table := tabular.Table{Columns: tabular.Columns(slices.Concat([]string{"set", "wet"}, names)...), Keys: 2, Notes: []string{
		s.note, "val: through the model's own channel. wav: from the sound rounded to 16 bits, as in a file.",
		"Pictures are scored unclamped, as in the papers; hide scores the 8-bit picture that reveal writes.",
	}}
	add := func(set string, wet any, metrics map[string]float64) {
		row := []any{set, wet}
		for _, name := range names {
			row = append(row, metricCell(name, metrics, set+"/"+name))
		}
		table.Add(row...)
	}
	add("val", 0, s.Metrics)
	add("wav", 0, s.Metrics)
	if _, inRooms := s.Metrics["reverb/ssim"]; inRooms && len(s.Wet) != 1 {
		add("reverb", "0..1", s.Metrics)
	}
	for i, metrics := range s.ByWet {
		add("reverb", s.Wet[i], metrics)
	}
	return table.Write(w, format)
}

func metricCell(name string, metrics map[string]float64, key string) tabular.Cell {
	value, ok := metrics[key]
	switch {
	case !ok:
		return tabular.Cell{}
	case strings.HasSuffix(name, "loss"):
		return tabular.Cell{Value: value, Text: fmt.Sprintf("%.3g", value)}
	case strings.HasSuffix(name, "snr"):
		return tabular.Number(value, 2)
	}
	return tabular.Number(value, 3)
}

func floats(metrics map[string]float64) map[string]any {
	object := map[string]any{}
	for name, value := range metrics {
		object[name] = tabular.Float(value)
	}
	return object
}

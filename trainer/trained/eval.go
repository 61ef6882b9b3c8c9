package trained

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results/tabular"
	"ablate/trainer/dataset"
	"ablate/trainer/evaluation"
)

// Question is what eval is asked.
type Question struct {
	Image, Audio, Response string    // files or folders; without the first two, the trial's validation data
	Pairs                  int       // 0 for each file at least once, or the trial's validation_size
	Wet                    []float64 // shares of reverberation to go through
	Sheet                  bool
}

// Scores is eval's answer.
type Scores struct {
	Metrics map[string]float64
	Wet     []float64
	ByWet   []map[string]float64
	Sheet   *evaluation.Sheet
	note    string
}

// Evaluate scores a model as validation does, and at each wet share.
func (f Finder) Evaluate(ctx context.Context, m *Model, q Question) (*Scores, error) {
	if err := checkShares("--wet", q.Wet); err != nil {
		return nil, err
	}
	data, pairs, err := f.dataFor(ctx, m, q)
	if err != nil {
		return nil, err
	}
	if len(q.Wet) > 0 && !data.Responses.Synthetic && len(data.Responses.Validation) == 0 {
		data.Responses.Synthetic = true
		f.notify("using synthetic rooms; --response gives real ones")
	}
	bench, err := f.bench(m, data, pairs, q.Pairs, q.Image == "")
	if err != nil {
		return nil, err
	}
	defer bench.Source.Close()
	var tally evaluation.Tally
	if err := bench.Validate(ctx, &tally, func() error { return nil }); err != nil {
		return nil, err
	}
	s := &Scores{Metrics: tally.Metrics(), Wet: q.Wet, note: describe(bench.Pairs, data)}
	switch {
	case len(q.Wet) > 0:
		s.ByWet, s.Sheet, err = bench.InRooms(ctx, q.Wet)
	case q.Sheet:
		bench.Pairs = min(bench.Pairs, evaluation.SheetPairs)
		_, s.Sheet, err = bench.InRooms(ctx, []float64{0})
	}
	if len(q.Wet) == 1 {
		maps.Copy(s.Metrics, s.ByWet[0])
	}
	if s.Sheet != nil {
		s.Sheet.Note = syntheticNote(data)
	}
	return s, err
}

func checkShares(flag string, shares []float64) error {
	for _, share := range shares {
		if !(share >= 0 && share <= 1) {
			return usage.Errorf("%s takes numbers from 0 to 1, not %g", flag, share)
		}
	}
	return nil
}

func describe(pairs int, data *dataset.Manifest) string {
	text := fmt.Sprintf("Means over %d pairs. ", pairs)
	if pairs == 1 {
		text = "One pair. "
	}
	return strings.TrimSpace(text + syntheticNote(data))
}

func syntheticNote(data *dataset.Manifest) string {
	if kinds := data.Synthetic(); len(kinds) > 0 {
		return "Synthetic data: " + strings.Join(kinds, ", ") + "."
	}
	return ""
}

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

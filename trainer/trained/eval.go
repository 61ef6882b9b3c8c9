package trained

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"ablate/internal/usage"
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

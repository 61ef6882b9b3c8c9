package trained

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results/grid"
	"ablate/results/store"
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

// dataFor is the data to score on, and how many pairs it calls for.
func (f Finder) dataFor(ctx context.Context, m *Model, q Question) (*dataset.Manifest, int, error) {
	own := q.Image == "" && q.Audio == "" && m.trial != ""
	if !own && (q.Image == "" || q.Audio == "") {
		return nil, 0, usage.Errorf("give --image and --audio, each a file or a folder; only a trial has validation data of its own")
	}
	given, err := f.scanner().Given(ctx, q.Image, q.Audio, q.Response)
	if err != nil {
		return nil, 0, err
	}
	if !own {
		return given, max(len(given.Images.Validation), len(given.Audio.Validation), len(given.Responses.Validation)), nil
	}
	db, err := f.Home.ReadResults()
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = db.Close() }()
	trial, err := db.FindTrial(ctx, m.trial)
	if err != nil {
		return nil, 0, err
	}
	names, err := db.SweepsOf(ctx, trial.Key)
	if err != nil {
		return nil, 0, err
	}
	if len(names) == 0 {
		return nil, 0, usage.Errorf("trial %s is in no sweep now, so its data is unknown: give --image and --audio", trial.ID)
	}
	sweep, err := db.FindSweep(ctx, names[0])
	if err != nil {
		return nil, 0, err
	}
	data, err := f.dataOf(ctx, db, sweep)
	if err == nil && q.Response != "" {
		data.Responses, data.Folders.Responses, data.Folders.ValResponses = given.Responses, given.Folders.Responses, ""
	}
	return data, m.Config.ValidationSize, err
}

// dataOf finds a sweep's data where it was, and checks it.
func (f Finder) dataOf(ctx context.Context, db *store.DB, sweep store.Sweep) (*dataset.Manifest, error) {
	_, stored, err := db.Definition(ctx, sweep.Key)
	if err != nil {
		return nil, err
	}
	data, err := dataset.Parse(stored)
	if err != nil {
		return nil, err
	}
	return f.scanner().Locate(ctx, data, "")
}

// scanner remembers files only in a home that is there already.
func (f Finder) scanner() dataset.Scanner {
	s := dataset.Scanner{Notify: f.notify}
	if f.Home.Exists() {
		s.Cache = f.Home.Cache()
	}
	return s
}

// bench has the pairs that the user asked for, or else the usual number.
func (f Finder) bench(m *Model, data *dataset.Manifest, usual, asked int, cached bool) (evaluation.Bench, error) {
	if asked < 0 {
		return evaluation.Bench{}, usage.Errorf("--pairs must be 1 or more")
	}
	var cache dataset.Cache
	if cached {
		var err error
		if cache, err = dataset.CacheIn(f.Home.Cache()); err != nil {
			return evaluation.Bench{}, err
		}
	}
	return evaluation.Bench{
		Model: m.Model, Source: dataset.Open(data, m.Config, cache), Pairs: cmp.Or(asked, usual), Threads: runtime.GOMAXPROCS(0),
	}, nil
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
func (s *Scores) Write(w io.Writer, format grid.Format) error {
	if format == grid.JSON {
		object := floats(s.Metrics)
		var rows []map[string]any
		for i, metrics := range s.ByWet {
			rows = append(rows, floats(metrics))
			rows[i]["wet"] = s.Wet[i]
		}
		if rows != nil {
			object["by_wet"] = rows
		}
		return grid.WriteJSON(w, object)
	}

	names := []string{"ssim", "psnr", "snr", "chroma", "loss", "waveform_loss"}
	table := grid.Grid{Columns: grid.Columns(slices.Concat([]string{"set", "wet"}, names)...), Keys: 2, Notes: []string{
		s.note, "val: through the model's own channel. wav: from the sound rounded to 16 bits, as hide and reveal get it.",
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

func metricCell(name string, metrics map[string]float64, key string) grid.Cell {
	value, ok := metrics[key]
	switch {
	case !ok:
		return grid.Cell{}
	case strings.HasSuffix(name, "loss"):
		return grid.Cell{Value: value, Text: fmt.Sprintf("%.3g", value)}
	case strings.HasSuffix(name, "snr"):
		return grid.Number(value, 2)
	}
	return grid.Number(value, 3)
}

func floats(metrics map[string]float64) map[string]any {
	object := map[string]any{}
	for name, value := range metrics {
		object[name] = grid.Float(value)
	}
	return object
}

package trained

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/trainer/dataset"
	"ablate/trainer/evaluation"
)

const (
	robustnessPairs = 40 // by default, or validation_size if that is less
	sheetModels     = 40
)

// Robustness is a sweep's study of lost frames.
type Robustness struct {
	Sheet  *evaluation.Sheet
	shares []float64
	trials []robustTrial
	notes  []string
}

type robustTrial struct {
	store.SweepTrial
	scores []evaluation.Damaged // by mode, then by share
}

// Robustness scores each finished trial of a sweep with shares of its frames zeroed, and stores the scores.
func (f Finder) Robustness(ctx context.Context, name string, shares []float64, pairs int) (*Robustness, error) {
	if len(shares) == 0 {
		shares = []float64{0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875}
	}
	if err := checkShares("--shares", shares); err != nil {
		return nil, err
	}
	db, err := f.Home.ReadResults()
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()
	sweep, err := db.FindSweep(ctx, name)
	if err != nil {
		return nil, err
	}
	if sweep.Command {
		return nil, usage.Errorf("sweep %q runs a command, and robustness is a study of the built-in model", name)
	}
	trials, err := db.SweepTrials(ctx, sweep.Key)
	if err != nil {
		return nil, err
	}
	all := len(trials)
	if trials = slices.DeleteFunc(trials, func(m store.SweepTrial) bool { return m.State != store.Done }); len(trials) == 0 {
		return nil, usage.Errorf("sweep %q has no finished trial", name)
	}
	data, err := f.dataOf(ctx, db, sweep)
	if err != nil {
		return nil, err
	}
	writer, err := f.Home.WriteResults()
	if err != nil {
		return nil, err
	}
	defer func() { _ = writer.Close() }()

	r := &Robustness{shares: slices.Compact(slices.Sorted(slices.Values(shares)))}
	r.Sheet = &evaluation.Sheet{Columns: []string{"secret"}, Note: syntheticNote(data)}
	for _, share := range r.shares {
		r.Sheet.Columns = append(r.Sheet.Columns, percent(share)+" lost")
	}
	shown := map[string]bool{}
	for i, trial := range trials {
		f.notify(fmt.Sprintf("[%d/%d] %s %s", i+1, len(trials), trial.ID, tabular.Visible(trial.Title)))
		var sheet *evaluation.Sheet
		if !shown[trial.Config] && len(shown) < sheetModels {
			sheet, shown[trial.Config] = r.Sheet, true
		}
		scores, err := f.damage(ctx, db, trial, data, r, pairs, sheet)
		if err != nil {
			return nil, fmt.Errorf("trial %s: %w", trial.ID, err)
		}
		rows := make([]store.Robustness, len(scores))
		for i, s := range scores {
			rows[i] = store.Robustness(s)
		}
		if err := writer.SaveRobustness(trial.Key, rows); err != nil {
			return nil, err
		}
		r.trials = append(r.trials, robustTrial{trial, scores})
	}
	if len(trials) < all {
		r.notes = append(r.notes, fmt.Sprintf("Left out, as not done: %d of %d trials.", all-len(trials), all))
	}
	return r, nil
}

func (f Finder) damage(ctx context.Context, db *store.DB, trial store.SweepTrial, data *dataset.Manifest,
	r *Robustness, pairs int, sheet *evaluation.Sheet,
) ([]evaluation.Damaged, error) {
	file, err := f.weightsOf(ctx, db, trial.Trial)
	if err != nil {
		return nil, err
	}
	m, err := f.load(file, "its checkpoint")
	if err != nil {
		return nil, err
	}
	defer m.Close()
	if m.Config.Air() {
		return nil, usage.Errorf("robustness zeroes a spectrogram's frames, and the air embedding has none")
	}
	bench, err := f.bench(m, data, min(m.Config.ValidationSize, robustnessPairs), pairs, true)
	if err != nil {
		return nil, err
	}
	defer bench.Source.Close()
	if note := describe(bench.Pairs, data); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
	_, frames := m.Config.Plane()
	return bench.Robustness(ctx, frames, r.shares, sheet, tabular.Visible(modelName(trial)))
}

// modelName is a trial's title without its seed, so the seeds of one configuration share it.
func modelName(m store.SweepTrial) string {
	return strings.TrimSuffix(m.Title, fmt.Sprint(" seed=", m.Seed))
}

func percent(share float64) string { return fmt.Sprintf("%.4g%%", 100*share) }

// Table has a row for each score, for programs. For people it has a column for each share, and means over seeds.
func (r *Robustness) Table(format tabular.Format) *tabular.Table {
	if format.ForPrograms() {
		table := &tabular.Table{Columns: tabular.Columns("trial", "label", "model", "seed", "mode", "share", "ssim", "psnr")}
		for _, t := range r.trials {
			for _, s := range t.scores {
				table.Add(t.ID, t.Label, modelName(t.SweepTrial), t.Seed, s.Mode, s.Share, s.SSIM, s.PSNR)
			}
		}
		return table
	}
	table := &tabular.Table{Title: "SSIM and PSNR by the share of frames lost", Columns: tabular.Columns("model", "mode", "n"), Keys: 2, Notes: r.notes}
	for _, group := range []string{"ssim", "psnr"} {
		for _, share := range r.shares {
			table.Columns = append(table.Columns, tabular.Column{Group: group, Name: percent(share)})
		}
	}
	var configs []string
	seeds := map[string][]robustTrial{}
	for _, t := range r.trials {
		if seeds[t.Config] == nil {
			configs = append(configs, t.Config)
		}
		seeds[t.Config] = append(seeds[t.Config], t)
	}
	for m, mode := range evaluation.Modes {
		for _, config := range configs {
			n := len(seeds[config])
			var ssims, psnrs []any
			for s := range r.shares {
				var ssim, psnr float64
				for _, t := range seeds[config] {
					score := t.scores[m*len(r.shares)+s]
					ssim, psnr = ssim+score.SSIM/float64(n), psnr+score.PSNR/float64(n)
				}
				ssims, psnrs = append(ssims, tabular.Number(ssim, 3)), append(psnrs, tabular.Number(psnr, 1))
			}
			table.Add(slices.Concat([]any{modelName(seeds[config][0].SweepTrial), mode, n}, ssims, psnrs)...)
		}
	}
	return table
}

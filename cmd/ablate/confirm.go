package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/coordinator"
	"ablate/internal/progress"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/best"
	"ablate/results/store"
	"ablate/sweeps"
)

// confirm runs fresh seeds for a ranking's leaders, in a sweep of their own that has the ranked one's stored code.
func confirm(cmd *cobra.Command, api control.API, ranking *best.Ranking, sweep *sweeps.Sweep, view results.View, run coordinator.Run, budget int) (*best.Ranking, error) {
	ctx, name := cmd.Context(), best.ConfirmingName(sweep.Name)
	view.Where = ranking.Sweep.WhereOnMetrics() // the fresh seeds must meet these too
	if ranking.Sweep.BestBy != "" {
		view.At = "best:" + ranking.Sweep.BestBy
	}
	stored, err := loadSweep(cmd, api, name, &results.View{})
	if err == nil && stored.About.Description != best.ConfirmingDescription(sweep.Name) {
		return nil, usage.Errorf("--confirm keeps its trials in the sweep %s, and you have one of that name: remove it with `ablate rm`", name)
	} else if err != nil && !errors.Is(err, store.ErrNoSweep) {
		return nil, err
	}
	run.Submit.Sweep, run.Submit.Replace, run.Submit.CodeOf = filepath.Join(sweep.Dir, filepath.Base(name)+".yaml"), true, sweep.Name
	return ranking.Confirm(sweep, budget, func(text string) (*results.Set, error) {
		round := run
		round.Submit.Text = text
		err := round.Do(ctx, api, progress.NewDisplay(cmd.ErrOrStderr()), func(row store.SweepRow) error {
			if row.State == store.SweepDone { // a failed trial only puts its candidate out
				return nil
			}
			return cmp.Or(api.Outcome(ctx, row), fmt.Errorf("%s is %s", name, row.State))
		})
		if err != nil {
			return nil, err
		}
		return loadSweep(cmd, api, name, &view)
	})
}

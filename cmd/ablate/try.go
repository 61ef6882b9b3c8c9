package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/planning"
	"ablate/internal/protocol"
	"ablate/internal/scheduler"
	"ablate/internal/usage"
	"ablate/internal/worker"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/plan"
	"ablate/sweeps/snapshot"
)

func init() {
	var request plan.Request
	options := worker.Options{Workloads: workloads}
	cmd := &cobra.Command{
		Use:   "try [SWEEP|TRIAL] [-- COMMAND…]",
		Short: "Run one trial in the foreground, storing nothing",
		Long: `Run a sweep's first trial, or the trial of that id, from its start and on this terminal, so that a debugger works.
It runs your code as it is now, with the arguments, environment and folder that 'ablate run' would give it. Nothing is stored.`,
		Example: `  ablate try sweep.yaml
  ablate try sweep.yaml --set epochs=1
  ablate try 3f9a                      # one that failed`,
		Args: sweepAndCommand(&request, ""),
	}
	addPlanFlags(cmd, &request)
	addDeviceFlag(cmd, &options.Device)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		plan, trial, err := chooseTrial(cmd, request)
		if err != nil {
			return err
		}
		var code *snapshot.Snapshot
		if source := plan.Sweep.Workload.Code(plan.Sweep); source != nil {
			if code, err = snapshot.Take(source); err != nil {
				return err
			}
		}
		if line := plan.Sweep.Setup.Line(sweeps.Trial{ID: trial.Trial, Seed: trial.Seed, Params: trial.Params}); line != "" {
			cmd.PrintErrln("$", tabular.Visible(line))
		}
		data, dataErr := json.Marshal(plan.Data)
		definition, err := scheduler.Describe(plan.Sweep, code, data, control.DefaultCheckpointEvery)
		h, homeErr := findHome()
		if err = cmp.Or(err, dataErr, homeErr); err != nil {
			return err
		}
		options.Cache, options.Notify = workerCache(h), func(text string) { planning.Notify(cmd.ErrOrStderr(), text) }
		status, err := worker.Try(cmd.Context(), options, definition, code, trial)
		if err == nil && status == 130 {
			os.Exit(status)
		} else if err == nil && status != 0 {
			err = fmt.Errorf("the trial ended with status %d", status)
		}
		return err
	}
	root.AddCommand(cmd)
}

// chooseTrial plans the sweep that a request names, or else that of the trial whose id it starts.
func chooseTrial(cmd *cobra.Command, request plan.Request) (*plan.Plan, protocol.Assignment, error) {
	var stored store.Trial
	if db, err := readResults(); err == nil {
		defer func() { _ = db.Close() }()
		name, _ := file.NameOf(request.Sweep) // planning reports a bad file
		if targets, err := control.FindTargets(cmd.Context(), db, name, ""); err == nil && name != "" && len(targets) > 0 && targets[0].Trial.Key != 0 {
			if stored, request.Sweep = targets[0].Trial, targets[0].Sweep.Name; len(request.Set) > 0 {
				return nil, protocol.Assignment{}, usage.Errorf("a trial has its own parameters: for --set, name the sweep %s", request.Sweep)
			}
		}
	}
	var plan *plan.Plan
	err := withLocal(cmd, func(local *control.Local) (err error) {
		if plan, err = local.Prepare(cmd.Context(), control.Request{Request: request}, false); err != nil {
			return err
		}
		return plan.Sweep.Setup.Runnable()
	})
	if err != nil {
		return nil, protocol.Assignment{}, err
	}
	if first := plan.Trials[0]; stored.Key == 0 {
		stored = store.Trial{ID: first.ID, Params: first.Params, Seed: first.Seed}
	}
	return plan, protocol.Assignment{Trial: stored.ID, Params: stored.Params, Seed: stored.Seed}, nil
}

package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/coordinator"
	"ablate/internal/progress"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/results/table"
)

func init() {
	var run coordinator.Run
	submission := &run.Submit
	cmd := &cobra.Command{
		Use:   "run [SWEEP] [-- COMMAND…]",
		Short: "Run a sweep to its end, and print its table",
		Long: `Run a sweep to its end, and print its table. SWEEP is a file, else a stored sweep's name, else a built-in's;
the default is quickstart. Ctrl-C checkpoints and stops. After that or any crash, run it again to go on.
If the home already has a coordinator, the sweep goes to that one, and Ctrl-C only stops following it.`,
		Example: `  ablate run
  ablate run sweep.yaml --slots 4
  ablate run --set 'lr=[0.1,0.01]' --set 'seeds=[1,2,3]' -- python train.py
  ablate run conf/config.yaml -- python train.py # Hydra's hydra.sweeper.params
  ablate run sweep.yaml --ssh gpu1,gpu2
  ablate run sweep.yaml --slurm '-p gpu --gpus 1 -t 4:00:00' --slurm-jobs 8
  ablate run ablation --set image_size=64 --set data.images=photos --set data.audio=sounds
  ablate run ablation --set 'seeds=[1,2,3]'      # adds seeds to the study as it was run
  ablate run sweep.yaml --detach                 # hands it to 'ablate serve'`,
		Args: sweepAndCommand(&submission.Request.Request, "quickstart"),
	}
	addPlanFlags(cmd, &submission.Request.Request)
	addCoordinatorFlags(cmd, &run.Options, "run `N` trials at once here; 0 leaves them to other workers (default: one for each GPU, else for each core)")
	flags, format := cmd.Flags(), formatFlag(cmd)
	flags.BoolVar(&run.Detach, "detach", false, "submit the sweep and return at once")
	flags.BoolVar(&submission.Replace, "replace", false, "let this version drop finished trials from the stored sweep's table")
	flags.BoolVar(&submission.Rerun, "rerun", false, "run all trials again with your program as it is now; the old results stay in the database")
	flags.BoolVar(&submission.Keep, "keep", false, "keep the results of your program's earlier code, and go on with the new")
	flags.Var((*interval)(&submission.CheckpointEvery), "checkpoint-every", "checkpoint the built-in trainer after this `time`; the sweep remembers it (default 30s)")
	cmd.MarkFlagsMutuallyExclusive("rerun", "keep")
	for _, lasting := range []string{"notify", "open", "ssh", "slurm"} {
		cmd.MarkFlagsMutuallyExclusive("detach", lasting)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		run.NoSlots = (flags.Changed("slots") || flags.Changed("slurm")) && run.Worker.Slots == 0
		if err := checkCoordinatorFlags(&run.Options); err != nil {
			return err
		}
		ctx := cmd.Context()
		return withAPI(cmd, nil, func(api control.API, _ []string) error {
			if _, local := api.(*control.Local); !local {
				if run.Open != "" {
					return usage.Errorf("--open works only on the coordinator's machine; give it to its `ablate serve`")
				} else if run.Worker.Slots > 0 {
					cmd.PrintErrln("--slots has no effect, since the coordinator is on another machine; `ablate worker` runs its trials here")
				}
			}
			return run.Do(ctx, api, progress.NewDisplay(cmd.ErrOrStderr()), func(sweep store.SweepRow) error {
				db, err := api.Reader()
				if err != nil {
					return err
				}
				if err := table.Print(ctx, cmd.OutOrStdout(), db, workloads, sweep.Name, *format); err != nil {
					return err
				}
				return api.Outcome(ctx, sweep)
			})
		})
	}
	root.AddCommand(cmd)
}

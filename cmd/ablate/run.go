package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/coordinator"
	"ablate/internal/link"
	"ablate/internal/planning"
	"ablate/internal/progress"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/sweeps"
	"ablate/sweeps/plan"
)

func init() {
	var (
		request    plan.Request
		submission control.Submission
		run        coordinator.Run
		detach     bool
	)
	cmd := &cobra.Command{
		Use:   "run [SWEEP]",
		Short: "Run a sweep to its end, and print its table",
		Long: `Run a sweep to its end, and print its table. SWEEP is a file, else a stored sweep's name, else a built-in's;
the default is quickstart. Ctrl-C checkpoints and stops. After that or any crash, run it again to go on.
If the home already has a coordinator, the sweep goes to that one, and Ctrl-C only stops following it.`,
		Example: `  ablate run
  ablate run sweep.yaml --slots 4
  ablate run ablation --set image_size=64 --set data.images=photos --set data.audio=sounds
  ablate run ablation --set 'seeds=[1,2,3]'      # adds seeds to the study as it was run
  ablate run sweep.yaml --detach                 # hands it to 'ablate serve'`,
		Args: cobra.MaximumNArgs(1),
	}
	addPlanFlags(cmd, &request)
	addCoordinatorFlags(cmd, &run.Options, "run `N` trials at once here; 0 leaves them to other workers (default: one for each GPU, else for each core)")
	flags, format := cmd.Flags(), formatFlag(cmd)
	flags.BoolVar(&detach, "detach", false, "submit the sweep and return at once")
	flags.BoolVar(&submission.Replace, "replace", false, "let this version drop finished trials from the stored sweep's table")
	flags.BoolVar(&submission.Rerun, "rerun", false, "run all trials again with your program as it is now; the old results stay in the database")
	flags.BoolVar(&submission.Keep, "keep", false, "keep the results of your program's earlier code, and go on with the new")
	flags.Var((*interval)(&submission.CheckpointEvery), "checkpoint-every", "checkpoint the built-in trainer after this `time`; the sweep remembers it (default 30s)")
	cmd.MarkFlagsMutuallyExclusive("rerun", "keep")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request.Sweep = append(args, "quickstart")[0]
		if err := checkCoordinatorFlags(&run.Options); err != nil {
			return err
		}
		if submission.Plan, err = planRun(cmd, request, submission.Rerun); err != nil {
			return err
		}
		if err := openHome(cmd, &run.Options); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, run.DB.Close()) }()
		submission.Workloads = workloads
		submission.Notify = func(text string) { planning.Notify(cmd.ErrOrStderr(), text) }
		sweep, err := control.Submit(cmd.Context(), run.DB, submission)
		if err != nil {
			return err
		}
		run.Definition = submission.Plan.Sweep.Definition()
		submission.Plan = nil // it can be large, and the run long
		run.Display = progress.NewDisplay(cmd.ErrOrStderr())
		run.Sweep, run.Notify = sweep.Name, run.Display.Notify
		run.NoSlots, run.FollowOnly = flags.Changed("slots") && run.Worker.Slots == 0, os.Getenv(link.RelayedVariable) != ""
		if detach {
			return run.Detach(cmd.Context())
		}
		return run.Attend(cmd.Context(), func(sweep store.SweepRow) error {
			if err := table.Print(cmd.Context(), cmd.OutOrStdout(), run.DB, workloads, sweep.Name, *format); err != nil {
				return err
			}
			return control.Outcome(cmd.Context(), run.Home, run.DB, sweep, run.Notify)
		})
	}
	root.AddCommand(cmd)
}

// planRun is prepare for a sweep that is to run. To rerun one is to plan it as if it had no trials yet.
func planRun(cmd *cobra.Command, request plan.Request, rerun bool) (*plan.Plan, error) {
	h, err := findHome()
	if err != nil {
		return nil, err
	}
	request.Home = string(h)
	sources := planning.Sources(cmd.Context(), workloads, h, cmd.ErrOrStderr())
	if lookUp := sources.Stored; rerun {
		sources.Stored = func(name string) (*sweeps.Stored, error) {
			stored, err := lookUp(name)
			if stored != nil && len(stored.Data) == 0 {
				stored.Trials = nil
			}
			return stored, err
		}
	}
	plan, err := plan.Prepare(cmd.Context(), request, sources)
	if err != nil {
		return nil, err
	}
	planning.Notify(cmd.ErrOrStderr(), plan.Notices...)
	return plan, plan.Sweep.Setup.Runnable()
}

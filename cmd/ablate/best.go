package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ablate/internal/control"
	"ablate/internal/coordinator"
	"ablate/internal/planning"
	"ablate/internal/usage"
	"ablate/results/best"
	"ablate/sweeps"
	"ablate/sweeps/file"
)

func init() {
	cmd := &cobra.Command{
		Use:   "best SWEEP",
		Short: "Print a sweep's winner, as a sweep file that runs it again",
		Long: `Print the configuration with the best mean over its seeds, as a sweep file that runs it again.
The opening comment gives the runner-up, and says when it is too close to call. With several objectives,
the file has a row for each point of the Pareto front.

--confirm runs fresh seeds for up to five configurations that could still be best, until one is clear or
the budget is spent, and ranks by those seeds alone. They are kept in the sweep SWEEP-confirm.`,
		Example: `  ablate best quickstart
  ablate best search --metric wav/ssim --where 'val/snr>=30' > winner.yaml
  ablate run winner.yaml --set epochs=40
  ablate best search --confirm --budget 100
  ablate best search --format json`,
		Args: cobra.ExactArgs(1),
	}
	view := viewFlags(cmd)
	metric := cmd.Flags().String("metric", "", "rank by this `METRIC` (default: the sweep's)")
	format := cmd.Flags().String("format", "yaml", "yaml or json")
	confirming := cmd.Flags().Bool("confirm", false, "run fresh seeds for the leaders, and rank by those")
	budget := cmd.Flags().Int("budget", 60, "with --confirm, run at most `N` trials")
	var run coordinator.Run
	addCoordinatorFlags(cmd, &run.Options, "with --confirm, run `N` trials at once here (default: as for run)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format != "yaml" && *format != "json" {
			return usage.Errorf("--format is yaml or json, not %q", *format)
		}
		if cmd.Flags().Changed("budget") && !*confirming {
			return usage.Errorf("--budget is for --confirm")
		}
		run.NoSlots = (cmd.Flags().Changed("slots") || cmd.Flags().Changed("slurm")) && run.Worker.Slots == 0
		if err := checkCoordinatorFlags(&run.Options); err != nil {
			return err
		}
		return withAPI(cmd, args, func(api control.API, names []string) error {
			s, err := loadSweep(cmd, api, names[0], view)
			if err != nil {
				return err
			}
			ranking, err := best.Rank(s, *metric)
			if err != nil {
				return err
			}
			file, err := openStored(cmd, api, s.Key)
			if err != nil {
				return err
			}
			var choice interface {
				Doubts() []string
				WriteJSON(io.Writer) error
				WriteSweep(io.Writer, *sweeps.Sweep) error
			}
			switch several := *metric == "" && len(s.Objectives()) > 1; {
			case several && *confirming:
				return usage.Errorf("%s has several objectives: say by which to confirm a winner, with --metric", s.Name)
			case several:
				choice, err = ranking.Front()
			case *confirming:
				choice, err = confirm(cmd, api, ranking, file, *view, run, *budget)
			default:
				choice, err = ranking, ranking.CompareSummaries(cmd.Context())
			}
			if err != nil {
				return err
			}
			if !term.IsTerminal(int(os.Stdout.Fd())) { // nobody may read the file's comment
				planning.Notify(cmd.ErrOrStderr(), choice.Doubts()...)
			}
			if *format == "json" {
				return choice.WriteJSON(cmd.OutOrStdout())
			}
			return choice.WriteSweep(cmd.OutOrStdout(), file)
		})
	}
	root.AddCommand(cmd)
}

func openStored(cmd *cobra.Command, api control.API, key int64) (*sweeps.Sweep, error) {
	db, err := api.Reader()
	if err != nil {
		return nil, err
	}
	definition, _, err := db.Definition(cmd.Context(), key)
	if err != nil {
		return nil, err
	}
	return file.Open(workloads, api.HomePath(), definition)
}

package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ablate/internal/control"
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
The opening comment gives the runner-up, and says when it is too close to call.`,
		Example: `  ablate best quickstart
  ablate best search --metric wav/ssim --where 'val/snr>=30' > winner.yaml
  ablate run winner.yaml --set epochs=40
  ablate best search --format json`,
		Args: cobra.ExactArgs(1),
	}
	view := viewFlags(cmd)
	metric := cmd.Flags().String("metric", "", "rank by this `METRIC` (default: the sweep's)")
	format := cmd.Flags().String("format", "yaml", "yaml or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format != "yaml" && *format != "json" {
			return usage.Errorf("--format is yaml or json, not %q", *format)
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
			if !term.IsTerminal(int(os.Stdout.Fd())) { // nobody may read the file's comment
				planning.Notify(cmd.ErrOrStderr(), ranking.Doubts()...)
			}
			if *format == "json" {
				return ranking.WriteJSON(cmd.OutOrStdout())
			}
			file, err := openStored(cmd, api, s.Key)
			if err != nil {
				return err
			}
			return ranking.WriteSweep(cmd.OutOrStdout(), file)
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

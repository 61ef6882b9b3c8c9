package main

import (
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ablate/internal/home"
	"ablate/internal/link"
	"ablate/internal/usage"
	"ablate/internal/worker"
	"ablate/results/tabular"
)

func init() {
	options := worker.Options{Workloads: workloads}
	var verbose bool
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run trials for a coordinator",
		Long: `Run trials for a coordinator ('ablate serve' or 'ablate run'). A worker may join and leave at any time,
and waits if there is no coordinator yet. On the coordinator's machine it finds it through the home;
elsewhere, set TEMPORAL_ADDRESS. SIGTERM or Ctrl-C makes it checkpoint its trials and hand them back.`,
		Example: `  ablate worker --slots 4
  TEMPORAL_ADDRESS=temporal.lab:7233 ablate worker --data-root /scratch/data
  ablate worker --exit-when-idle      # in a cluster job`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("slots") && (options.Slots < 1 || options.Slots > 4096) {
				return usage.Errorf("--slots must be from 1 to 4096")
			}
			if info, err := os.Stat(options.DataRoot); options.DataRoot != "" && (err != nil || !info.IsDir()) {
				return usage.Errorf("--data-root %s is not a folder", options.DataRoot)
			}
			h, err := findHome()
			if err != nil {
				return err
			}
			temporalLog := io.Discard
			if verbose {
				temporalLog = cmd.ErrOrStderr()
			}
			temporal, call, err := link.Connect(h, temporalLog)
			if err != nil {
				return err
			}
			defer temporal.Close()
			notices := log.New(cmd.ErrOrStderr(), "", log.LstdFlags)
			options.Notify = func(text string) { notices.Print(tabular.Visible(text)) }
			options.Cache = workerCache(h)
			return worker.Run(cmd.Context(), temporal, &link.Scheduler{Call: call}, options)
		},
	}
	addDeviceFlag(cmd, &options.Device)
	flags := cmd.Flags()
	flags.IntVar(&options.Slots, "slots", 0, "run `N` trials at once (default: one for each GPU, else for each core)")
	flags.StringVar(&options.DataRoot, "data-root", "", "find this machine's copy of the sweep's data and code under `DIR`")
	flags.StringVar(&options.Checkpoints, "checkpoints", "", "reach the coordinator's checkpoints by this `URL` or folder, if its own does not work here")
	flags.BoolVar(&options.ExitWhenIdle, "exit-when-idle", false, "leave when nothing is queued or running")
	flags.BoolVar(&verbose, "verbose", false, "also print the warnings of Temporal's client")
	root.AddCommand(cmd)
}

// workerCache is the home's cache where there is a home, and else the user's.
func workerCache(h home.Home) string {
	if user, err := os.UserCacheDir(); err == nil && !h.Exists() {
		return filepath.Join(user, "ablate")
	}
	return h.Cache()
}

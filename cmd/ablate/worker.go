package main

import (
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ablate/internal/disk"
	"ablate/internal/home"
	"ablate/internal/join"
	"ablate/internal/link"
	"ablate/internal/usage"
	"ablate/internal/wait"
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
elsewhere, give --join a code from 'ablate invite', or set TEMPORAL_ADDRESS.
SIGTERM or Ctrl-C makes it checkpoint its trials and hand them back.`,
		Example: `  ablate worker --slots 4
  ablate worker --join CODE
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
			temporalLog := io.Discard
			if verbose {
				temporalLog = cmd.ErrOrStderr()
			}
			notices := log.New(cmd.ErrOrStderr(), "", log.LstdFlags)
			options.Notify = func(text string) { notices.Print(tabular.Visible(text)) }
			if code, err := joinText(); err != nil {
				return err
			} else if code != "" {
				return joinAsWorker(cmd, code, temporalLog, options)
			}
			h, err := findHome()
			if err != nil {
				return err
			}
			temporal, call, err := link.Connect(h, temporalLog)
			if err != nil {
				return err
			}
			defer temporal.Close()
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
	flags.Var((*interval)(&options.ExitWhenAway), "exit-when-away", "leave once the coordinator has not answered for this `time`")
	flags.BoolVar(&verbose, "verbose", false, "also print the warnings of Temporal's client")
	root.AddCommand(cmd)
}

func joinAsWorker(cmd *cobra.Command, text string, temporalLog io.Writer, options worker.Options) error {
	if path, isFile := strings.CutPrefix(text, "@"); isFile && !disk.Exists(path) {
		options.Notify("waiting for the join code to appear in " + path)
		for !disk.Exists(path) && wait.Sleep(cmd.Context(), 200*time.Millisecond, nil) {
		}
	}
	code, err := join.Parse(text)
	if err != nil {
		return err
	}
	if options.Cache, err = os.UserCacheDir(); err != nil {
		return usage.Errorf("a worker that joins needs a folder for its cache; set XDG_CACHE_HOME: %w", err)
	}
	options.Cache = filepath.Join(options.Cache, "ablate")
	return worker.Join(cmd.Context(), code, temporalLog, options)
}

// workerCache is the home's cache where there is a home, and else the user's.
func workerCache(h home.Home) string {
	if user, err := os.UserCacheDir(); err == nil && !h.Exists() {
		return filepath.Join(user, "ablate")
	}
	return h.Cache()
}

package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"ablate/internal/coordinator"
	"ablate/internal/slurm"
	"ablate/internal/ssh"
	"ablate/internal/usage"
)

// addClusterFlags adds those by which run and serve start workers elsewhere.
func addClusterFlags(cmd *cobra.Command, options *coordinator.Options) {
	flags := cmd.Flags()
	flags.StringSliceVar(&options.SSH, "ssh", nil, "also start a worker on each of these `hosts`, through ssh")
	flags.StringVar(&options.Slurm, "slurm", "", "run the trials in SLURM jobs, submitted with these `options` of sbatch")
	flags.IntVar(&options.SlurmJobs, "slurm-jobs", 4, "keep at most `N` such jobs queued or running")
	flags.StringVar(&options.WorkerFlags, "worker-flags", "", "give these `flags` to the workers of --ssh and --slurm")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case slices.Contains(options.SSH, "") || flags.Changed("ssh") && len(options.SSH) == 0:
			return usage.Errorf("--ssh takes hosts with commas between them, such as gpu1,ana@gpu2")
		case options.SlurmJobs < 1 || options.SlurmJobs > 1000:
			return usage.Errorf("--slurm-jobs must be from 1 to 1000")
		case flags.Changed("slurm"):
			options.Open = cmp.Or(options.Open, ":0")
			return slurm.Check(options.Slurm)
		case flags.Changed("slurm-jobs"):
			return usage.Errorf("--slurm-jobs goes with --slurm")
		case options.WorkerFlags != "" && options.SSH == nil:
			return usage.Errorf("--worker-flags goes with --ssh or --slurm")
		}
		options.SlurmJobs = 0
		return nil
	}
}

// These are the far end of --ssh.
func init() {
	root.AddCommand(&cobra.Command{
		Use: "relay ID", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return ssh.Relay(args[0], "agent", args[0]) },
	}, &cobra.Command{
		Use: "agent ID", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return ssh.Agent(cmd.Context(), args[0]) },
	})
}

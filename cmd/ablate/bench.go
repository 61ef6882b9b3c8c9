package main

import (
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"ablate/internal/usage"
	"ablate/results/tabular"
	"ablate/trainer/benchmark"
	"ablate/trainer/device"
	"ablate/trainer/params"
)

func init() {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Time a training step",
		Long: `Time the step that run takes (transforms, forward, backward, Adam) on fresh inputs, and print the median.
ABLATE_KERNELS=avx2, neon or go holds the CPU to those kernels.`,
		Example: `  ablate bench
  ablate bench --set embedding=multichannel --set image_size=64 --format json`,
		Args: cobra.NoArgs,
	}
	sets, format := addSetFlag(cmd), formatFlag(cmd)
	var choice device.Choice
	addDeviceFlag(cmd, (*string)(&choice))
	threads := cmd.Flags().Int("threads", runtime.GOMAXPROCS(0), "threads to use")
	steps := cmd.Flags().Int("steps", 5, "the fewest steps to time")
	least := cmd.Flags().Duration("time", 2*time.Second, "the shortest time to spend on them")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *threads < 1 || *threads > 1024 || *steps < 1 {
			return usage.Errorf("--threads must be from 1 to 1024, and --steps at least 1")
		}
		config, err := params.Override(params.Default(), *sets)
		if err != nil {
			return err
		}
		on, err := choice.Open(*threads, func(notice string) { cmd.PrintErrln(notice) })
		if err != nil {
			return err
		}
		defer on.Close() //nolint:errcheck // nothing of it is kept
		if err := device.SetPrecision(on, config); err != nil {
			return err
		}
		step, err := benchmark.Steps(cmd.Context(), config, on, *steps, *least)
		if err != nil {
			return err
		}
		memory, err := benchmark.PeakMemory()
		if err != nil {
			return err
		}
		milliseconds := float64(step.Microseconds()) / 1000
		if *format == tabular.JSON {
			return tabular.WriteJSON(cmd.OutOrStdout(), map[string]any{
				"step_ms": milliseconds, "peak_rss_mib": memory, "backend": on.Name(), "threads": *threads,
			})
		}
		table := tabular.Table{Columns: tabular.Columns("step_ms", "peak_rss_mib", "backend", "threads")}
		table.Add(tabular.Number(milliseconds, 2), memory, on.Name(), *threads)
		return table.Write(cmd.OutOrStdout(), *format)
	}
	root.AddCommand(cmd)
}

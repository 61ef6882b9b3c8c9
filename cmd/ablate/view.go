package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/results"
)

// viewFlags gives cmd the flags that choose trials and the values that stand for them.
func viewFlags(cmd *cobra.Command) *results.View {
	var view results.View
	whereFlag(cmd, &view)
	flags := cmd.Flags()
	flags.StringVar(&view.At, "at", "", "take the values at this `STEP`: last, best, or best:METRIC (default: the sweep's metric.summary, else last)")
	flags.StringSliceVar(&view.Maximize, "maximize", nil, "`METRICS` of which more is better")
	flags.StringSliceVar(&view.Minimize, "minimize", nil, "`METRICS` of which less is better")
	return &view
}

func whereFlag(cmd *cobra.Command, view *results.View) {
	cmd.Flags().StringArrayVar(&view.Where, "where", nil,
		"keep the trials that meet a `CONDITION`, such as embedding=stretch,replicate or 'val/ssim>0.5' (repeatable)")
}

// withSweep reads the sweep that arg names, and keeps the database open while use runs.
func withSweep(cmd *cobra.Command, arg string, view *results.View, use func(*results.Set) error) error {
	return withSweeps(cmd, []string{arg}, view, use)
}

// withSweeps is withSweep for several sweeps as one set. With no view, use applies its own.
func withSweeps(cmd *cobra.Command, args []string, view *results.View, use func(*results.Set) error) error {
	return withAPI(cmd, args, func(api control.API, names []string) error {
		db, err := api.Reader()
		if err != nil {
			return err
		}
		s, err := results.Load(cmd.Context(), db, workloads, names...)
		if err != nil {
			return err
		}
		if view != nil {
			if err := s.Apply(cmd.Context(), *view); err != nil {
				return err
			}
		}
		return use(s)
	})
}

func loadSweep(cmd *cobra.Command, api control.API, name string, view *results.View) (*results.Set, error) {
	db, err := api.Reader()
	if err != nil {
		return nil, err
	}
	s, err := results.Load(cmd.Context(), db, workloads, name)
	if err != nil {
		return nil, err
	}
	return s, s.Apply(cmd.Context(), *view)
}

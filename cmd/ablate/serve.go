package main

import (
	"log"
	"strings"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/coordinator"
	"ablate/results/tabular"
)

func init() {
	var options coordinator.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Be the home's standing coordinator, with the dashboard",
		Long: `Coordinate every unfinished sweep of the home, and those that 'ablate run' submits, until interrupted.
Trials run on 'ablate worker' processes. With --open, other machines can join by a code from 'ablate invite'.
It embeds a Temporal server, unless TEMPORAL_ADDRESS names one.`,
		Example: `  ablate serve --slots 2
  ablate serve --open 0.0.0.0:7233
  TEMPORAL_ADDRESS=temporal.lab:7233 ablate serve --checkpoints 's3://lab?prefix=ablate/'`,
		Args: cobra.NoArgs,
	}
	addCoordinatorFlags(cmd, &options, "also run `N` trials at once in this process")
	listen := listenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkCoordinatorFlags(&options); err != nil {
			return err
		}
		notices := log.New(cmd.ErrOrStderr(), "", log.LstdFlags)
		options.Notify = func(text string) {
			for line := range strings.SplitSeq(text, "\n") {
				notices.Print(tabular.Visible(line))
			}
		}
		return withLocal(cmd, func(local *control.Local) error {
			return coordinator.Serve(cmd.Context(), options, local, func() (string, error) {
				server, err := listen()
				if err != nil {
					return "", err
				}
				go func() {
					if err := server.Serve(cmd.Context(), local, workloads); err != nil {
						options.Notify("The dashboard stopped: " + err.Error())
					}
				}()
				return server.URL(), nil
			})
		})
	}
	root.AddCommand(cmd)
}

package main

import (
	"github.com/spf13/cobra"

	"ablate/trainer/trained"
)

const modelHelp = "MODEL is a trial's id, a unique prefix of one, or a safetensors file from export."

// addBestFlag gives cmd the --best flag, and returns a function that makes the finder which its flags describe.
func addBestFlag(cmd *cobra.Command) func() (trained.Finder, error) {
	best := cmd.Flags().Bool("best", false, "take the trial's checkpoint of the lowest val/loss, not its newest")
	return func() (trained.Finder, error) {
		h, err := findHome()
		return trained.Finder{Home: h, Best: *best, Notices: cmd.ErrOrStderr()}, err
	}
}

// runWithModel makes cmd open its first argument as a model, and then call run.
func runWithModel(cmd *cobra.Command, run func(finder trained.Finder, m *trained.Model, args []string) error) {
	newFinder, set := addBestFlag(cmd), addSetFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		finder, err := newFinder()
		if err != nil {
			return err
		}
		finder.Set = *set
		m, err := finder.Open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer m.Close()
		return run(finder, m, args)
	}
}

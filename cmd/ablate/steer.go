package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps/file"
)

// addSteering adds pause, resume, cancel or retry, which differ only in their verb.
func addSteering(verb control.Verb, short, long string) (cmd *cobra.Command, options *control.RetryOptions) {
	options = &control.RetryOptions{}
	cmd = &cobra.Command{
		Use:   string(verb) + " SWEEP|TRIAL...",
		Short: short,
		Long:  long + "\nIt works whether or not a coordinator is running.",
		Example: fmt.Sprintf(`  ablate %[1]s ablation
  ablate %[1]s 3f9a 77c1                # any unique prefix of an id from 'ablate trials'
  ablate %[1]s 3f9a --sweep ablation    # if several sweeps share the trial`, verb),
		Args: cobra.MinimumNArgs(1),
	}
	within := cmd.Flags().String("sweep", "", "act on a trial only in the sweep of this `NAME` (default: in all that have it)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return editResults(func(h home.Home, db *store.DB) error {
			var targets []control.Target
			for _, arg := range args { // all are checked before any is acted on
				name, err := file.NameOf(arg)
				if err != nil {
					return err
				}
				found, err := control.FindTargets(cmd.Context(), db, name, *within)
				if err != nil {
					return err
				}
				targets = append(targets, found...)
			}
			for _, target := range targets {
				target.RetryOptions = *options
				said, err := control.Steer(cmd.Context(), workloads, h, db, verb, target)
				if err != nil {
					return err
				}
				cmd.PrintErrln(tabular.Visible(said))
			}
			return nil
		})
	}
	root.AddCommand(cmd)
	return cmd, options
}

// editResults opens the home's database for writing, if it has one.
func editResults(edit func(home.Home, *store.DB) error) error {
	h, err := findHome()
	if err != nil {
		return err
	}
	defer h.FreeReserve()() // a full disk is when a sweep most needs cancelling and removing
	db, err := h.ReadResults()
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	if db, err = h.WriteResults(); err != nil {
		return err
	}
	return errors.Join(edit(h, db), db.Close())
}

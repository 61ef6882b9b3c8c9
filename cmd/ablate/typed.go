package main

import (
	"slices"

	"github.com/spf13/cobra"

	"ablate/internal/usage"
	"ablate/sweeps/command"
	"ablate/sweeps/plan"
)

// sweepAndCommand checks the arguments [SWEEP] [-- COMMAND…], and puts them in a request. Without either, the sweep is otherwise.
func sweepAndCommand(request *plan.Request, otherwise string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		var words []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, words = args[:dash], args[dash:]
		}
		switch {
		case len(args) > 1:
			return usage.Errorf("name one sweep; a command goes after --, as in: ablate %s --set 'lr=[0.1,0.01]' -- python train.py", cmd.Name())
		case len(words) > 0:
			settings, name := command.Typed(words, request.Set)
			if len(args) == 0 {
				settings = append(settings, "sweep.name="+name)
			}
			request.Set, otherwise = slices.Concat(settings, request.Set), ""
		case len(args) == 0 && otherwise == "":
			return usage.Errorf("name a sweep, or give a command after --")
		}
		request.Sweep = append(args, otherwise)[0]
		return nil
	}
}

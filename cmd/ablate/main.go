// Ablate runs ablations and hyperparameter sweeps, from a YAML file to the table for the paper.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ablate/internal/usage"
)

// root gets its subcommands from the init function in each one's file.
var root = &cobra.Command{
	Use:           "ablate",
	Short:         "Run an ablation from a YAML file to its table",
	SilenceUsage:  true,
	SilenceErrors: true,
}

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM) // a scheduler sends it to a job's script too, which passes it on
	if !signal.Ignored(syscall.SIGHUP) {                    // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // a terminal that closes sends it twice
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a Ctrl-C after that ends the process at once
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) (status int) {
	parsed := false // errors before this are cobra's, about the command line
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return 130
	case !parsed:
		fmt.Fprintf(os.Stderr, "ablate: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return 2
	}
	fmt.Fprintln(os.Stderr, "ablate:", err)
	if usage.Is(err) {
		return 2
	}
	return 1
}

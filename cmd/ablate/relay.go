package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ablate/internal/home"
	"ablate/internal/link"
	"ablate/results/store"
)

// relayable lists the commands that a host without the database passes on to the coordinator: those that write no file.
var relayable = []string{
	"run", "plan", "status", "logs", "pause", "resume", "cancel", "retry", "rm", "trials", "metrics", "table", "effects", "best",
}

func init() {
	cobra.OnInitialize(func() {
		for _, cmd := range root.Commands() {
			if here := cmd.RunE; slices.Contains(relayable, cmd.Name()) {
				cmd.RunE = func(cmd *cobra.Command, args []string) error {
					if err := relay(cmd, args); err != nil {
						return err
					}
					return here(cmd, args)
				}
			}
		}
	})
}

// relay returns only if the command is to run on this host, or cannot run at all. It is passed on if an
// external Temporal server has a coordinator, and the home is either that one's or has no results.
func relay(cmd *cobra.Command, args []string) error {
	options, external, err := link.External()
	if err != nil || !external || os.Getenv(link.RelayedVariable) != "" {
		return nil // run and worker report bad settings; other commands need none
	}
	db, err := readResults()
	if err == nil {
		return db.Close()
	}
	if _, elsewhere := errors.AsType[*home.ElsewhereError](err); !elsewhere && !errors.Is(err, store.ErrEmpty) {
		return nil
	}
	temporal, err := link.Open(options, io.Discard)
	if err != nil {
		return err
	}
	defer temporal.Close()
	if _, found, err := link.Find(cmd.Context(), temporal); err != nil && cmd.Name() != "plan" {
		return fmt.Errorf("looking for a coordinator through Temporal at %s: %w", options.HostPort, err)
	} else if !found {
		return nil
	}
	status, err := link.Forward(cmd.Context(), temporal, commandLine(cmd, args), args, cmd.OutOrStdout(), cmd.ErrOrStderr())
	if err == nil {
		os.Exit(status)
	}
	return err
}

// commandLine spells a command out again, without the flag that names this host's home.
func commandLine(cmd *cobra.Command, args []string) []string {
	line := []string{cmd.Name()}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.Name != "home" {
				line = append(line, "--"+flag.Name+"="+value)
			}
		}
	})
	return append(append(line, "--"), args...)
}

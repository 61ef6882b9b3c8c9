package main

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"ablate/internal/coordinator"
	"ablate/internal/join"
	"ablate/internal/protocol"
	"ablate/internal/server"
	"ablate/internal/usage"
	"ablate/results/tabular"
	"ablate/sweeps/plan"
)

// formatFlag gives cmd the --format flag.
func formatFlag(cmd *cobra.Command) *tabular.Format {
	format := tabular.Terminal
	cmd.Flags().Var(&format, "format", "terminal, markdown, csv, json or latex")
	return &format
}

// addSetFlag is --set for a command that works on one model. params.Override applies it.
func addSetFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("set", nil, "set a parameter, as `key=value`; may be repeated")
}

// addPlanFlags adds the flags by which run and plan change a sweep.
func addPlanFlags(cmd *cobra.Command, request *plan.Request) {
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Set, "set", nil, "replace a parameter everywhere, or a top-level key, as `key=value`; may be repeated")
	flags.StringArrayVar(&request.Unset, "unset", nil, "forget the --set of this `key` that the sweep was stored with")
	flags.BoolVar(&request.RefreshData, "refresh-data", false, "take in files added to the data since the sweep was stored")
}

// addCoordinatorFlags adds what run and serve share.
func addCoordinatorFlags(cmd *cobra.Command, options *coordinator.Options, slotsHelp string) {
	flags := cmd.Flags()
	flags.IntVar(&options.Worker.Slots, "slots", 0, slotsHelp)
	addDeviceFlag(cmd, &options.Worker.Device)
	flags.StringVar(&options.Checkpoints, "checkpoints", "",
		"keep checkpoints in this folder or at this s3:// `URL`, from now on (default: $ABLATE_CHECKPOINTS, else in the home)")
	flags.BoolVar(&options.CheckpointsGone, "checkpoints-gone", false, "go on although none of the home's checkpoints is there; unfinished trials start over")
	flags.StringVar(&options.NotifyCommand, "notify", "", "run this shell `command`, with a summary on its stdin, when a sweep ends or has long had no worker")
	addClusterFlags(cmd, options)
	options.Workloads = workloads
	flags.StringVar(&options.Open, "open", "", "let other machines join at this `HOST:PORT`, such as 0.0.0.0:7233, with a code from 'ablate invite'")
	options.Embed, options.LostAfter = server.Start, 30*time.Second
	flags.Var((*interval)(&options.LostAfter), "lost-after", "give a silent worker's trials to others after this `time`")
}

// checkCoordinatorFlags is called before anything is stored.
func checkCoordinatorFlags(options *coordinator.Options) error {
	if options.Worker.Slots < 0 || options.Worker.Slots > 4096 {
		return usage.Errorf("--slots must be from 0 to 4096")
	}
	if least := 2 * protocol.Silence; options.LostAfter < least {
		return usage.Errorf("--lost-after must be at least %v, since workers report every %v", least, protocol.Silence)
	}
	if err := join.CheckAddress(options.Open, false); options.Open != "" && err != nil {
		return usage.Errorf("--open: %w", err)
	}
	options.Checkpoints = cmp.Or(options.Checkpoints, os.Getenv("ABLATE_CHECKPOINTS"))
	return nil
}

// interval is a flag for a positive length of time. A bare number is in seconds.
type interval time.Duration

func (i *interval) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("give a time above zero, such as 30s or 5m")
	}
	*i = interval(d)
	return nil
}

func (i *interval) String() string {
	if *i == 0 {
		return ""
	}
	return time.Duration(*i).String()
}

func (*interval) Type() string { return "time" }

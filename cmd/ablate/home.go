package main

import (
	"errors"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps/file"
)

var homeFlag string

func init() {
	root.PersistentFlags().StringVar(&homeFlag, "home", "",
		"keep all state in `DIR` (default: $ABLATE_HOME, else the nearest .ablate here or above)")
}

// findHome resolves --home. The folder need not exist.
func findHome() (home.Home, error) {
	if joinFlag != "" {
		return "", usage.Errorf("this command needs the home itself, so it cannot --join; run it on the coordinator's machine")
	}
	return home.Find(homeFlag)
}

// readResults opens the home's database for reading. Without one, the error wraps store.ErrEmpty.
func readResults() (*store.DB, error) {
	h, err := findHome()
	if err != nil {
		return nil, err
	}
	return h.ReadResults()
}

// withLocal gives use the control API of the home on this host.
func withLocal(cmd *cobra.Command, use func(*control.Local) error) error {
	h, err := findHome()
	if err != nil {
		return err
	}
	local := &control.Local{Home: h, Workloads: workloads, Streams: streams(cmd)}
	return errors.Join(use(local), local.Close())
}

func streams(cmd *cobra.Command) control.Streams {
	return control.Streams{Out: cmd.OutOrStdout(), Notices: cmd.ErrOrStderr()}
}

// withAPI gives use the control API: this host's, or that of the coordinator on another. Files among args become their sweeps' names.
func withAPI(cmd *cobra.Command, args []string, use func(api control.API, names []string) error) (err error) {
	code, err := joinText()
	if err != nil {
		return err
	}
	names := make([]string, len(args))
	for i, arg := range args {
		if names[i], err = file.NameOf(arg); err != nil {
			return err
		}
	}
	if code != "" {
		remote, err := control.Join(cmd.Context(), code, streams(cmd), workloads)
		if err != nil {
			return err
		}
		defer remote.Disconnect()
		return use(remote, names)
	}
	return withLocal(cmd, func(local *control.Local) error {
		api, err := control.Open(cmd.Context(), local)
		if err != nil && cmd.Name() != "plan" { // which can do without a coordinator
			return err
		}
		if remote, ok := api.(*control.Remote); ok {
			defer remote.Disconnect()
		}
		return use(api, names)
	})
}

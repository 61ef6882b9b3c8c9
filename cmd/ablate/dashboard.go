package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/results/dashboard"
)

func init() {
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Show the sweeps in a browser, live",
		Long: `Serve a page that shows the home's sweeps, while they run or afterwards. It changes nothing.
The printed address has a token, without which it answers nobody. It is new at each start, unless $` + dashboard.TokenVariable + ` sets it.
To see one on another machine, forward its port: ssh -L 7070:localhost:7070 HOST`,
		Example: `  ablate dashboard
  ablate dashboard --listen 8000`,
		Args: cobra.NoArgs,
	}
	address := listenFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		h, err := findHome()
		if err != nil {
			return err
		}
		server, err := listen(cmd, *address)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Showing %s. Ctrl-C stops.\n", h)
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL()); err != nil {
			return err
		}
		return withLocal(cmd, func(local *control.Local) error { return server.Serve(cmd.Context(), local, workloads) })
	}
	root.AddCommand(cmd)
}

// listenFlag gives cmd a flag for the dashboard's address.
func listenFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("listen", "", fmt.Sprintf(
		"serve the dashboard at this `ADDRESS`: a loopback port, or HOST:PORT (default: the first free port from %d)", dashboard.DefaultPort))
}

func listen(cmd *cobra.Command, address string) (*dashboard.Server, error) {
	server, err := dashboard.Listen(address)
	if err == nil && server.Exposed() {
		cmd.PrintErrf("The dashboard at %s is not encrypted: anyone who can watch the network can read its token, and with it the results and logs.\n", address)
	}
	return server, err
}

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
		Long: `Serve a page that shows the home's sweeps, while they run or afterwards.
The address on stdout only reads. A second one, on stderr, can also pause, resume, cancel and retry.
Both have a token, without which the dashboard answers nobody. It is new at each start, unless $` + dashboard.TokenVariable + ` sets it.
To see one on another machine, forward its port: ssh -L 7070:localhost:7070 HOST`,
		Example: `  ablate dashboard
  ablate dashboard --listen 8000`,
		Args: cobra.NoArgs,
	}
	listen := listenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withAPI(cmd, nil, func(api control.API, _ []string) error {
			server, err := listen()
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL()); err != nil {
				return err
			}
			cmd.PrintErrf("Showing %s. Ctrl-C stops.\n", api.HomePath())
			return server.Serve(cmd.Context(), api, workloads)
		})
	}
	root.AddCommand(cmd)
}

// listenFlags gives cmd the flags of the dashboard's address, and returns the function that listens there.
func listenFlags(cmd *cobra.Command) func() (*dashboard.Server, error) {
	address := cmd.Flags().String("listen", "", fmt.Sprintf(
		"serve the dashboard at this `ADDRESS`: a loopback port, or HOST:PORT (default: the first free port from %d)", dashboard.DefaultPort))
	certificate := cmd.Flags().String("listen-cert", "", "serve the dashboard over TLS, with the certificate in this PEM `FILE`")
	key := cmd.Flags().String("listen-key", "", "the PEM `FILE` with that certificate's key")
	cmd.MarkFlagsRequiredTogether("listen-cert", "listen-key")
	return func() (*dashboard.Server, error) {
		server, err := dashboard.Listen(*address)
		if err == nil && *certificate != "" {
			err = server.UseTLS(*certificate, *key)
		}
		if err != nil {
			return nil, err
		}
		if link := server.SteeringURL(); link != "" {
			cmd.PrintErrln("To steer from the dashboard too:", link)
		} else {
			cmd.PrintErrf("The dashboard at %s is not encrypted: anyone who can watch the network can read its token, and with it the results and logs. "+
				"It steers only on loopback, or with --listen-cert and --listen-key.\n", *address)
		}
		return server, nil
	}
}

package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/internal/progress"
)

func init() {
	var attempt int
	cmd := &cobra.Command{
		Use:   "logs TRIAL",
		Short: "Show what a trial printed",
		Long: `Show what each attempt at a trial printed on stdout and stderr, on whichever worker it ran.
Reports are left out, since 'ablate metrics' has them. Of a long log, the first 2 MiB and the last 256 KiB are kept.`,
		Example: `  ablate logs 3f9a              # any unique prefix of an id from 'ablate trials'
  ablate logs 3f9a --attempt 2`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withAPI(cmd, nil, func(api control.API, _ []string) error {
				db, err := api.Reader()
				if err != nil {
					return err
				}
				return progress.PrintLogs(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), db, args[0], attempt)
			})
		},
	}
	cmd.Flags().IntVar(&attempt, "attempt", 0, "show only attempt `N`, counted from 1")
	root.AddCommand(cmd)
}

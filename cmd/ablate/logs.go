package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ablate/activities/report"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/results/tabular"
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
			db, err := readResults()
			if err != nil {
				return err
			}
			defer func() { _ = db.Close() }()
			trial, err := db.FindTrial(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			logs, err := db.Logs(cmd.Context(), trial.Key)
			if err != nil {
				return err
			}
			return printLogs(cmd, trial.ID, logs, attempt)
		},
	}
	cmd.Flags().IntVar(&attempt, "attempt", 0, "show only attempt `N`, counted from 1")
	root.AddCommand(cmd)
}

func printLogs(cmd *cobra.Command, trial string, logs []store.Log, only int) error {
	shown := false
	for _, log := range logs {
		if only != 0 && log.Attempt != only {
			continue
		}
		shown = true
		cmd.PrintErrf("--- attempt %d on %s: %s\n", log.Attempt, log.Worker, cmp.Or(log.Outcome, "running"))
		if log.Commit != "" {
			cmd.PrintErrf("--- commit %s\n", strings.Replace(log.Commit, "+", ", with changes", 1))
		}
		if log.Command != "" {
			cmd.PrintErrln("--- $", tabular.Visible(log.Command))
		}
		text := string(log.Text)
		if file, ok := cmd.OutOrStdout().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			text = harmless(text)
		}
		if _, err := io.WriteString(cmd.OutOrStdout(), text); err != nil {
			return fmt.Errorf("writing the log: %w", err)
		}
	}
	if !shown && only != 0 {
		return usage.Errorf("trial %s has no attempt %d; it has had %d", trial, only, len(logs))
	} else if !shown {
		cmd.PrintErrf("Trial %s has not started.\n", trial)
	}
	return nil
}

// harmless drops a log's colours and cursor movements, and spells out what else could steer a terminal.
func harmless(text string) string {
	text = string(report.Plain([]byte(text)))
	return regexp.MustCompile(`[^\n\t]+`).ReplaceAllStringFunc(text, tabular.Visible)
}

package progress

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"ablate/activities/report"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/results/tabular"
)

// PrintLogs writes what a trial printed to out, and a heading for each attempt to notices. only is an attempt's number, or 0 for all.
func PrintLogs(ctx context.Context, out, notices io.Writer, db store.Reader, prefix string, only int) error {
	trial, err := db.FindTrial(ctx, prefix)
	if err != nil {
		return err
	}
	logs, err := db.Logs(ctx, trial.Key)
	if err != nil {
		return err
	}
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(notices, format, args...) } // a lost heading is no reason to stop
	shown := false
	for _, log := range logs {
		if only != 0 && log.Attempt != only {
			continue
		}
		shown = true
		say("--- attempt %d on %s: %s\n", log.Attempt, log.Worker, cmp.Or(log.Outcome, "running"))
		if log.Commit != "" {
			say("--- commit %s\n", strings.Replace(log.Commit, "+", ", with changes", 1))
		}
		if log.Command != "" {
			say("--- $ %s\n", tabular.Visible(log.Command))
		}
		text := string(log.Text)
		if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			text = harmless(text)
		}
		if _, err := io.WriteString(out, text); err != nil {
			return fmt.Errorf("writing the log: %w", err)
		}
	}
	if !shown && only != 0 {
		return usage.Errorf("trial %s has no attempt %d; it has had %d", trial.ID, only, len(logs))
	} else if !shown {
		say("Trial %s has not started.\n", trial.ID)
	}
	return nil
}

// harmless drops a log's colours and cursor movements, and spells out what else could steer a terminal.
func harmless(text string) string {
	text = string(report.Plain([]byte(text)))
	return regexp.MustCompile(`[^\n\t]+`).ReplaceAllStringFunc(text, tabular.Visible)
}

package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"ablate/results/store"
)

// Duration is a length of time in its two largest units.
func Duration(d time.Duration) string {
	switch s := int(d.Round(time.Second).Seconds()); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 48*3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	default:
		return fmt.Sprintf("%dd%02dh", s/86400, s/3600%24)
	}
}

// seconds stops at a century, short of what a Duration can hold.
func seconds(s float64) time.Duration { return time.Duration(min(s, 3e9) * float64(time.Second)) }

// rate is in steps a second, or 0 if unknown.
func rate(a store.AttemptProgress) float64 {
	if a.Seconds <= 0 {
		return 0
	}
	return max(0, float64(a.Step-a.FirstStep)/a.Seconds)
}

// left is how long an attempt has to go, or 0 if that is unknown.
func left(a store.AttemptProgress) time.Duration {
	if rate(a) == 0 || a.Steps <= a.Step {
		return 0
	}
	return seconds(float64(a.Steps-a.Step) / rate(a))
}

// shortID is a prefix of a trial's id that is long enough to name it.
func shortID(id string) string { return id[:min(len(id), 8)] }

func stepOf(a store.AttemptProgress) string {
	if a.Steps > 0 {
		return fmt.Sprintf("step %d/%d", a.Step, a.Steps)
	}
	if a.Step == 0 && a.Metric == "" {
		return ""
	}
	return fmt.Sprintf("step %d", a.Step)
}

func valueOf(a store.AttemptProgress) string {
	if a.Metric == "" {
		return ""
	}
	return fmt.Sprintf("%s %.4g", a.Metric, a.Value)
}

// runningCells describes an attempt under way: id, step, loss, rate, time left, and what the trial is.
func runningCells(a store.AttemptProgress) []string {
	pace, clock := "", "for "+Duration(time.Since(a.Started))
	if r := rate(a); r >= 100 {
		pace = fmt.Sprintf("%.0f steps/s", r)
	} else if r > 0 {
		pace = fmt.Sprintf("%.3g steps/s", r)
	}
	if left(a) > 0 {
		clock = Duration(left(a)) + " left"
	}
	return []string{shortID(a.ID), stepOf(a), valueOf(a), pace, clock, a.Title}
}

// endedLine says what became of an attempt, and whether that settles its trial.
func endedLine(a store.AttemptProgress) (line string, final bool) {
	cause, _, _ := strings.Cut(a.Error, "\n")
	word := string(a.Outcome)
	switch {
	case a.Outcome == store.AttemptDone:
		final = true
	case a.Outcome == store.AttemptFailed && (a.State != store.Failed || !a.Latest):
		word = "will retry"
	case a.Outcome == store.AttemptFailed:
		final = true
	case a.State == store.Stopped || a.State == store.Cancelled:
		word, final = string(a.State), true
	}
	return join(word, shortID(a.ID), a.Title, stepOf(a), valueOf(a), Duration(seconds(a.Seconds)), cause), final
}

// join leaves out the empty cells.
func join(cells ...string) string {
	return strings.Join(slices.DeleteFunc(cells, func(cell string) bool { return cell == "" }), "  ")
}

// Size spells a number of bytes.
func Size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

package planning

import (
	"fmt"
	"strings"

	"ablate/results/store"
	"ablate/sweeps"
)

// Totals says in a few sentences how much there is to run.
func (l Listing) Totals() ([]string, error) {
	trials, s := l.trials(), l.Plan.Sweep
	counts := map[store.State]int{}
	var steps, stepsLeft float64
	var left []sweeps.Trial
	for _, t := range trials {
		state := l.state(t)
		counts[state]++
		steps += float64(t.Steps)
		if state == store.Queued || state == store.Running {
			left, stepsLeft = append(left, t), stepsLeft+float64(l.stepsLeft(t))
		}
	}
	var tally []string
	for _, state := range []store.State{store.Done, store.Stopped, store.Cancelled, store.Failed, store.Running, store.Queued} {
		if counts[state] > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", counts[state], strings.Replace(string(state), "queued", "to run", 1)))
		}
	}
	notes := []string{fmt.Sprintf("Trials: %d (%s).", len(trials), strings.Join(tally, ", "))}
	if counts[store.Failed]+counts[store.Cancelled] > 0 {
		notes = append(notes, "`ablate retry` queues failed and cancelled trials again.")
	}
	if outlook := s.Outlook(len(trials)); outlook != "" {
		notes = append(notes, outlook)
	}
	if steps == 0 {
		return notes, nil
	}
	total := fmt.Sprintf("Steps: %.0f, of which %.0f to run", steps, stepsLeft)
	if len(left) == 0 {
		return append(notes, total+"."), nil
	}
	seconds, err := l.estimate(left)
	if err != nil {
		return nil, err
	}
	return append(notes, total+": about "+roughly(seconds)+" on this machine's processor."), nil
}

// stepsLeft counts from the checkpoint that a trial would start from: its own, or a shorter trial's.
func (l Listing) stepsLeft(t sweeps.Trial) int {
	from := 0
	for _, saved := range l.saved[t.Lineage] {
		if saved.Steps == t.Steps {
			return t.Steps - saved.Step
		} else if saved.Steps < t.Steps {
			from = max(from, saved.Step)
		}
	}
	return t.Steps - from
}

// estimate is the trials' time in seconds, judged from at most a few hundred of them.
func (l Listing) estimate(trials []sweeps.Trial) (float64, error) {
	size, seconds := min(len(trials), 256), 0.0
	for i := range size {
		t := trials[i*1_000_003%len(trials)] // a prime stride keeps out of step with every axis
		own, err := l.Plan.Sweep.Setup.Estimate(t, l.stepsLeft(t))
		if err != nil {
			return 0, err
		}
		seconds += own
	}
	return seconds * float64(len(trials)) / float64(size), nil
}

func roughly(seconds float64) string {
	switch {
	case seconds < 100:
		return fmt.Sprintf("%.0f s", max(seconds, 1))
	case seconds < 100*60:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.1f days", seconds/86400)
}

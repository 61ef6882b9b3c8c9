// Package progress shows how far sweeps have come: live for run, and once for status.
// It only reads results.db, so it is the same in a coordinator and in a follower.
package progress

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ablate/results/store"
)

// Snapshot is a sweep at one moment.
type Snapshot struct {
	store.SweepRow
	Counts  map[store.State]int
	Paused  int // trials that are paused on their own
	Running []store.AttemptProgress
	Left    time.Duration // 0 if unknown
}

// Take reads a sweep's progress.
func Take(ctx context.Context, db *store.DB, sweep store.SweepRow) (s Snapshot, err error) {
	s.SweepRow = sweep
	if s.Counts, s.Paused, err = db.Counts(ctx, sweep.Key); err != nil {
		return s, err
	}
	if s.Running, err = db.Running(ctx, sweep.Key, liveMetric(sweep)); err != nil {
		return s, err
	}
	killed, err := db.Interrupted(ctx)
	if len(killed) > 0 {
		s.Running = slices.DeleteFunc(s.Running, func(a store.AttemptProgress) bool { return killed[a.ID] })
		s.Counts[store.Queued] += s.Counts[store.Running] - len(s.Running)
		s.Counts[store.Running] = len(s.Running)
	}
	if err != nil || s.State != store.SweepActive {
		return s, err
	}
	effort, err := db.Effort(ctx, sweep)
	s.Left = s.estimate(effort)
	return s, err
}

// liveMetric is the one to show while a trial runs. The built-in trainer validates too seldom for its
// sweep's metric to serve.
func liveMetric(sweep store.SweepRow) string {
	if sweep.Command {
		return sweep.Metric
	}
	return "train/loss"
}

// estimate assumes that as many trials go on running at once as do now, at their recent pace.
func (s Snapshot) estimate(e store.Effort) time.Duration {
	if s.Drawing && s.Cap == 0 || len(s.Running) == 0 {
		return 0
	}
	var work, longest float64 // seconds
	undrawn := float64(s.Total() - s.known())
	if e.StepsLeft > 0 && e.Steps > 0 {
		work = (e.StepsLeft + undrawn*float64(s.Running[0].Steps)) * e.Seconds / e.Steps
		for _, a := range s.Running {
			longest = max(longest, left(a).Seconds())
		}
	} else if e.TrialSeconds > 0 {
		work = (float64(s.Counts[store.Queued]) + undrawn) * e.TrialSeconds
		for _, a := range s.Running {
			rest := max(0, e.TrialSeconds-time.Since(a.Started).Seconds())
			work, longest = work+rest, max(longest, rest)
		}
	}
	return seconds(max(work/float64(len(s.Running)), longest))
}

func (s Snapshot) known() (trials int) {
	for _, n := range s.Counts {
		trials += n
	}
	return trials
}

// Total is the number of trials, with those that a search has yet to draw if it has a cap.
func (s Snapshot) Total() int {
	if s.Drawing {
		return max(s.known(), s.Cap)
	}
	return s.known()
}

// Finished is the number of trials that will not run again by themselves.
func (s Snapshot) Finished() int { return s.known() - s.Counts[store.Queued] - s.Counts[store.Running] }

// fraction reads "3/8", or "3" for an open-ended search.
func (s Snapshot) fraction(finished int) string {
	if s.Drawing && s.Cap == 0 {
		return fmt.Sprint(finished)
	}
	return fmt.Sprintf("%d/%d", finished, s.Total())
}

// Summary counts the trials by state, as "3 done, 2 running, 3 queued, about 2m10s left".
func (s Snapshot) Summary() string {
	var parts []string
	for _, state := range []store.State{store.Done, store.Stopped, store.Failed, store.Cancelled, store.Running, store.Queued} {
		if n := s.Counts[state]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	if s.Paused > 0 {
		parts = append(parts, fmt.Sprintf("%d of them paused", s.Paused))
	}
	if s.Drawing && s.State == store.SweepActive {
		parts = append(parts, "more to draw")
	}
	if s.Left >= time.Second {
		parts = append(parts, "about "+Duration(s.Left)+" left")
	}
	if len(parts) == 0 {
		return "no trials"
	}
	return strings.Join(parts, ", ")
}

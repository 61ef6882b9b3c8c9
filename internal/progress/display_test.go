package progress

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"ablate/results/store"
	"ablate/sweeps"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watch shows a sweep in which one trial finishes and another gets halfway.
func watch(t *testing.T, d *Display) {
	db, err := store.Open(filepath.Join(t.TempDir(), "results.db"))
	check(t, err)
	defer func() { check(t, db.Close()) }()
	var sweep store.SweepRow
	check(t, db.Update(func(tx *store.Tx) (err error) {
		sweep, err = tx.SaveSweep(store.SweepRow{Name: "s", Metric: "train/loss"}, nil, []byte("{}"), nil)
		return errors.Join(err, tx.SetTrials(sweep, []store.Planned{
			{ID: "aaaa", Title: "first\x1b[2J", Steps: 100}, {ID: "bbbb", Title: strings.Repeat("長い", 40), Steps: 100},
		}))
	}))
	read := func(ctx context.Context, q Query) (Update, error) {
		u, err := Read(ctx, db, q)
		u.Definition = nil // this sweep has no real one
		return u, err
	}
	f := Follower{Display: d, Read: read, Name: "s"}
	_, err = f.Begin(t.Context())
	check(t, err)
	check(t, db.Update(func(tx *store.Tx) error {
		a, b := store.Attempt{Trial: 1, Number: 1, Sweep: "s"}, store.Attempt{Trial: 2, Number: 1, Sweep: "s"}
		return errors.Join(tx.Begin(a), tx.Advance(a, 1, 100), tx.End(a, store.Ending{Outcome: store.AttemptDone, Trial: store.Done, Awake: time.Minute}),
			tx.Begin(b), tx.AddPoints(2, "train/loss", []sweeps.Point{{Step: 50, Value: 0.25}}), tx.Advance(b, 1, 50))
	}))
	for range 2 {
		_, err = f.look(t.Context(), nil)
		check(t, err)
	}
}

const endedFirst = `[1/2] done  aaaa  first\x1b[2J  step 100/100  1m00s` + "\n"

func TestAPipeGetsEachEndOnceInPlainLines(t *testing.T) {
	var out strings.Builder
	if watch(t, NewDisplay(&out)); out.String() != "s: 2 queued\n"+endedFirst {
		t.Errorf("got %q", out.String())
	}
}

func TestATerminalGetsABlockThatFitsAndIsRedrawn(t *testing.T) {
	var out strings.Builder
	watch(t, &Display{out: &out, size: func() (int, int, error) { return 70, 24, nil }})
	before, block, redrawn := strings.Cut(out.String(), "\r\x1b[2A\x1b[J")
	if !redrawn || !strings.Contains(before, endedFirst) {
		t.Fatalf("got %q", out.String())
	}
	for _, want := range []string{"1 done, 1 running, about 20s left", "bbbb  step 50/100  train/loss 0.25", "…"} {
		if !strings.Contains(block, want) {
			t.Errorf("%q is missing from\n%s", want, block)
		}
	}
	for line := range strings.Lines(block) {
		if runewidth.StringWidth(line) >= 70 {
			t.Errorf("this would wrap: %s", line)
		}
	}
}

func TestTimeLeftSharesTheWorkAmongTheRunningTrials(t *testing.T) {
	running := store.AttemptProgress{Steps: 1000, Step: 500, Seconds: 50, Started: time.Now()}
	s := Snapshot{Counts: map[store.State]int{store.Running: 2, store.Queued: 3}, Running: []store.AttemptProgress{running, running}}
	if got := Duration(s.estimate(store.Effort{StepsLeft: 4000, Steps: 1000, Seconds: 100})); got != "3m20s" {
		t.Errorf("by steps: %s", got)
	}
	if got := Duration(s.estimate(store.Effort{TrialSeconds: 7200})); got != "5h00m" {
		t.Errorf("by trials: %s", got)
	}
}

package main

import (
	"context"
	"io"
	"time"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
)

// removal commits a point every 20 ms while `ablate rm` deletes ten million.
func removal(r *rig) {
	ctx := context.Background()
	r.submit(r.home, `["false", "${args}"]`, 10, "--detach", "--set", "name=large")
	check(r.start(r.home, "pause", "large").Wait())
	db := must(r.home.WriteResults())
	points := make([]sweeps.Point, 1e6)
	for i := range points {
		points[i] = sweeps.Point{Step: int64(i), Value: 1 / float64(i+1)}
	}
	for _, trial := range must(db.SweepTrials(ctx, must(db.FindSweep(ctx, "large")).Key)) {
		check(db.Update(func(tx *store.Tx) error { return tx.AddPoints(trial.Key, "loss", points) }))
	}
	check(db.Close())

	r.submit(r.home, `["true", "${args}"]`, 1, "--detach")
	temporal, call, err := link.Connect(r.home, io.Discard)
	check(err)
	defer temporal.Close()
	scheduler := &link.Scheduler{Call: call}
	sweep := must(scheduler.Announce(ctx, protocol.Worker{Protocol: protocol.Version})).Sweeps[0]
	a := must(scheduler.Claim(ctx, protocol.Claim{Key: "key", Sweep: sweep.Sweep, Revision: sweep.Revision, Shared: true}))
	removed := make(chan error, 1)
	rm, began := r.start(r.home, "rm", "large"), time.Now()
	go func() { removed <- rm.Wait() }()
	var longest time.Duration
	for step := int64(1); len(removed) == 0; step++ {
		time.Sleep(20 * time.Millisecond)
		sent := time.Now()
		must(scheduler.Commit(ctx, protocol.Batch{
			Trial: a.Trial, Attempt: a.Attempt, Claim: a.Claim, Seq: step, Step: step,
			Points: []protocol.Reading{{Step: step, Name: "loss"}}, Checkpoints: []protocol.Checkpoint{}, // so that it leaves at once
		}))
		longest = max(longest, time.Since(sent))
	}
	check(<-removed)
	row("longest commit during rm of 10 million points", "%d ms, in %.0f s", longest.Milliseconds(), time.Since(began).Seconds())
}

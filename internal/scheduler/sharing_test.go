package scheduler_test

import (
	"strings"
	"testing"

	"ablate/internal/control"
	"ablate/internal/protocol"
	"ablate/internal/usage"
	"ablate/results/store"
)

const trainer = "parameters: {image_size: 64, epoch_steps: 25, validate_every: 10, "

func TestCancellingASharedTrialConcernsOneSweep(t *testing.T) {
	b := newBench(t)
	b.submit("a", trainer+"epochs: 1}")
	b.submit("b", trainer+"epochs: 1}")
	attempt := b.start("a")
	b.expect("a second attempt, for b", b.start("b").Trial, "")
	attempt.report(10, "val/ssim", 0.25)
	b.steer(control.Cancel, "a", "")
	b.expect("verdict", attempt.report(20, "val/ssim", 0.5), protocol.Continue)
	attempt.end(protocol.Done)
	b.expect("results", b.query(`SELECT state || step || metrics FROM results ORDER BY sweep`), `cancelled10{"val/ssim":0.25} done20{"val/ssim":0.5}`)
	b.expect("a third sweep", b.submit("c", trainer+"epochs: 1}").State, store.SweepDone)

	b.steer(control.Retry, "a", "")
	b.expect("after retry", b.states("a")+" "+string(b.row("a").State), "done done")
}

func TestPauseCancelAndRetry(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: [1, 2]}")
	first := b.start("s")
	b.steer(control.Pause, first.Trial[:6], "")
	b.expect("paused", first.report(1, "loss", 1), protocol.Suspend)
	key := first.checkpoint(1, false)
	first.end(protocol.HandedBack)
	second := b.start("s")
	b.steer(control.Pause, "s", "")
	b.expect("its sweep paused", second.report(1, "loss", 1), protocol.Suspend)
	second.end(protocol.HandedBack)
	b.expect("a claim", b.start("s").Trial, "")

	b.steer(control.Resume, "s", "")
	first = b.start("s")
	b.steer(control.Cancel, "s", "")
	b.expect("cancelled", first.report(2, "loss", 2), protocol.Stop)
	b.expect("points", b.curve(first.Trial, "loss"), "1:1.0")
	b.steer(control.Retry, first.Trial, "s")
	b.expect("states", b.states("s"), "queued cancelled")
	b.expect("resumes from", b.start("s").Checkpoints[0].Key, key)
}

func TestALongerTrialGoesOnFromAShorterOne(t *testing.T) {
	b := newBench(t)
	b.submit("short", trainer+"epochs: 1}")
	short := b.start("short")
	for _, step := range []int64{10, 20, 25} {
		short.report(step, "val/ssim", 0.5)
	}
	key := short.checkpoint(25, false)
	short.end(protocol.Done)

	b.submit("long", trainer+"epochs: 2}")
	long := b.start("long")
	b.expect("starts from", long.Checkpoints, []protocol.Checkpoint{{Key: key, Step: 25}})
	b.expect("points, less the validation at the shorter one's end", b.curve(long.Trial, "val/ssim"), "10:0.5 20:0.5")

	b.steer(control.Pause, "long", "")
	b.expect("removed", must(control.Remove(t.Context(), b.Home, b.DB, b.row("short"))), 1)
	b.expect("checkpoints while it is borrowed", b.files(), []string{key})
	must(control.Remove(t.Context(), b.Home, b.DB, b.row("long")))
	b.expect("checkpoints", len(b.files()), 0)
	b.expect("rows", b.query(`SELECT count(*) FROM trials UNION ALL SELECT count(*) FROM points`), "0 0")
}

func TestReplacedResultsStayAndComeBack(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: [1, 2]}")
	a := b.start("s")
	a.report(1, "loss", 1)
	a.end(protocol.Done)
	if _, err := b.trySubmit("s", program+"parameters: {x: [3]}", control.Submission{}); !usage.Is(err) || !strings.Contains(err.Error(), "--replace") {
		t.Fatalf("got %v", err)
	}
	must(b.trySubmit("s", program+"parameters: {x: [3]}", control.Submission{Replace: true}))
	b.expect("trials that are kept", b.query(`SELECT params FROM trials ORDER BY key`), `{"x":1} {"x":3}`)
	b.submit("s", program+"parameters: {x: [3, 1]}")
	b.expect("states", b.states("s"), "queued done")
	b.expect("points", b.curve(a.Trial, "loss"), "1:1.0")
}

func TestATrialThatIsYetToSucceedTakesTheNewSpellingOfItsValues(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {n: [1e2, 1e3]}")
	b.start("s").end(protocol.Done)
	b.start("s").end(protocol.Incurable)
	b.submit("s", program+"parameters: {n: [100, 1000]}")
	b.expect("trials", b.query(`SELECT params || state FROM trials ORDER BY key`), `{"n":100.0}done {"n":1000}queued`)
}

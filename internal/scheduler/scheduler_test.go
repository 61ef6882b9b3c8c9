package scheduler_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ablate/internal/checkpoints"
	"ablate/internal/cleanup"
	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/progress"
	"ablate/internal/protocol"
	. "ablate/internal/scheduler"
	"ablate/results/store"
)

const program = "command: [sh]\n"

func TestAnAttemptThatWasGivenUpOnChangesNothing(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: 1}")
	old := b.start("s")
	old.report(1, "loss", 1)
	kept := old.checkpoint(1, false)
	old.report(2, "loss", 2)
	old.lose()

	successor := b.start("s")
	b.expect("points once it has resumed", b.curve(old.Trial, "loss"), "1:1.0")
	successor.report(2, "loss", 20)
	b.expect("verdict", old.report(2, "loss", 99), protocol.Stop)
	old.checkpoint(2, true)
	old.end(protocol.Done)
	b.expect("state", b.states("s"), "running")
	b.expect("points", b.curve(old.Trial, "loss"), "1:1.0 2:20.0")
	b.expect("checkpoints", b.files(), []string{kept})
}

func TestAnAttemptOfARemovedSweepIsNotTakenForItsNamesake(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: 1}")
	old := b.start("s")
	old.report(1, "loss", 1)
	must(control.Remove(t.Context(), b.Home, b.DB, b.row("s")))

	b.submit("s", program+"parameters: {x: 1}")
	fresh := b.start("s") // of the same trial, and with the same number
	own := fresh.checkpoint(1, false)
	if old.checkpoint(1, false) == own {
		t.Error("it overwrote its namesake's checkpoint")
	}
	b.expect("verdict", old.report(2, "loss", 99), protocol.Stop)
	old.end(protocol.Done)
	b.expect("checkpoints", b.files(), []string{own})

	unrecorded := checkpoints.Key(fresh.Trial, fresh.Attempt, fresh.Claim, 2, 2)
	b.check(b.checkpoints.Save(t.Context(), unrecorded, t.TempDir()))
	b.check(cleanup.Remove(t.Context(), b.DB, b.checkpoints, store.Garbage{Trial: old.Trial, Attempt: old.Attempt}))
	b.expect("after the removal was tidied late", b.files(), []string{own, unrecorded})
	fresh.report(1, "loss", 10)
	b.expect("state", b.states("s"), "running")
	b.expect("points", b.curve(fresh.Trial, "loss"), "1:10.0")
}

func TestRepeatedCallsCountOnce(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: [1, 2]}")
	claim := b.claimFor("s", "w")
	a := &attempt{Assignment: must(b.Claim(t.Context(), claim)), b: b}
	b.restart()
	b.expect("the same claim again", must(b.Claim(t.Context(), claim)), a.Assignment)
	key := a.checkpoint(1, false)
	for range 2 {
		a.seq = 1
		a.send(protocol.Batch{Log: []byte("once")})
	}
	for range 2 {
		a.seq = 2
		a.send(protocol.Batch{Checkpoints: []protocol.Checkpoint{{Key: key}}, End: &protocol.End{Outcome: protocol.Failed}})
	}
	b.expect("log", b.query(`SELECT text FROM logs`), "once")
	b.expect("failures", b.query(`SELECT failures FROM trials ORDER BY key`), "1 0")
	b.expect("checkpoints", b.files(), []string{key})
}

func TestOnlyATrialsOwnFailuresUseUpItsRetries(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"retries: 1\nparameters: {x: [1, 2]}")
	for range 3 {
		b.start("s").lose()
		b.start("s").end(protocol.HandedBack)
	}
	b.start("s").end(protocol.Failed)
	b.expect("after one failure", b.states("s"), "queued queued")
	b.start("s").end(protocol.Failed)
	b.start("s").end(protocol.Incurable)
	b.expect("errors", b.query(`SELECT error || attempts FROM trials ORDER BY key`), "failed8 incurable1")
	b.expect("run again", b.submit("s", program+"retries: 1\nparameters: {x: [1, 2]}").State, store.SweepDone)

	b.steer(control.Retry, "s", "")
	b.start("s").end(protocol.Failed)
	b.expect("with its retries again", b.states("s"), "queued queued")
}

func TestTheLastTwoCheckpointsAndTheBestStay(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: 1}")
	a := b.start("s")
	var keys []string
	for step := range int64(7) {
		a.report(step, "loss", 1)
		keys = append(keys, a.checkpoint(step, step == 1 || step == 2))
	}
	b.expect("checkpoints", b.files(), []string{keys[2], keys[5], keys[6]})

	a.lose()
	a = &attempt{Assignment: must(b.Claim(t.Context(), b.claimFor("s", "w"))), b: b}
	a.send(protocol.Batch{Step: 5, Start: &protocol.Start{From: a.Checkpoints[1], Damaged: keys[6:]}})
	b.expect("after a damaged one", b.files(), []string{keys[2], keys[5]})
	b.expect("last value", b.query(`SELECT step || '/' || reports FROM summaries`), "5/6")
}

func TestOnlyTheCoordinatorsOwnTrialsEndWithIt(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: [1, 2]}")
	must(InProcess{b.Scheduler}.Claim(t.Context(), b.claimFor("s", "own")))
	remote := b.start("s")
	reader := must(b.Home.ReadResults())
	defer func() { b.check(reader.Close()) }()
	b.expect("as shown meanwhile", must(progress.Take(t.Context(), reader, b.row("s"))).Summary(), "1 running, 1 queued")
	b.restart()
	b.expect("states", b.states("s"), "queued running")
	b.expect("verdict", remote.report(1, "loss", 1), protocol.Continue)
}

func TestASweepWhoseFirstTrialsAllFailIsAborted(t *testing.T) {
	const text = program + "retries: 0\nparameters: {x: [1, 2, 3, 4, 5, 6, 7]}"
	b := newBench(t)
	b.submit("s", text)
	for range 2 {
		for range HopelessAfter {
			b.start("s").end(protocol.Failed)
		}
		b.expect("state", b.row("s").State, store.SweepAborted)
		b.expect("a claim", b.start("s").Trial, "")
		if b.query(`SELECT max(attempts) FROM trials`) == "1" {
			b.submit("s", text) // which tries those again
		}
	}
	b.steer(control.Resume, "s", "")
	b.start("s").end(protocol.Failed)
	b.start("s").end(protocol.Done)
	b.expect("states", b.states("s"), "failed failed failed failed failed failed done")

	b.submit("diverging", text)
	for range HopelessAfter + 1 {
		a := b.start("diverging")
		a.report(1, "loss", 1e9)
		a.end(protocol.Incurable)
	}
	b.expect("one whose trials report", b.row("diverging").State, store.SweepActive)
}

func TestASearchThatOnlyEverFailsEnds(t *testing.T) {
	for reported, want := range map[string]int{"los": HopelessAfter, "loss": EndlessAfter} {
		b := newBench(t)
		b.submit("s", program+"method: random\nmetric: {name: loss}\nparameters: {x: {min: 0.0, max: 1.0}}")
		failed := 0
		for a := b.start("s"); a.Trial != "" && failed < 100; a = b.start("s") {
			a.report(1, reported, 1)
			a.end(protocol.Incurable)
			failed++
		}
		b.expect("trials that reported "+reported, failed, want)
	}
}

func TestASlotGoesToTheSweepThatHoldsFewest(t *testing.T) {
	b := newBench(t)
	b.submit("long", program+"parameters: {x: [1, 2, 3]}")
	b.submit("short", program+"parameters: {x: [4, 5]}")
	for _, name := range []string{"w", "other"} {
		must(b.Announce(t.Context(), protocol.Worker{Name: name, Protocol: protocol.Version, Devices: []string{"cpu"}}))
	}
	contested := func() string {
		claim := b.claimFor("long", "w")
		claim.Rivals = []string{"short"}
		return must(b.Claim(t.Context(), claim)).Trial
	}
	contested()
	b.start("long")
	b.expect("with a slot that short cannot use", b.states("long"), "running running queued")
	for range 2 {
		b.expect("a further slot for long", contested(), "")
		b.start("short").end(protocol.Done)
	}
	contested()
	b.expect("once it is alone", b.states("long"), "running running running")
}

func TestTheTrialsOfACopiedProjectRunInTheCopy(t *testing.T) {
	b := newBench(t)
	active := ActiveSweep(b.submit("s", program+"parameters: {x: 1}"))
	copied := t.TempDir()
	dir := filepath.Join(copied, filepath.Base(b.dir))
	b.check(os.CopyFS(dir, os.DirFS(b.dir)))
	b.Home = home.Home(filepath.Join(copied, filepath.Base(string(b.Home))))
	b.expect("folder", must(b.Define(t.Context(), active)).Dir, dir)
}

// A `run` that left on the strength of an answer in flight would strand a worker with --exit-when-idle.
func TestAWorkerKnowsOfIdlenessOnlyOnceItSaysSo(t *testing.T) {
	b := newBench(t)
	b.LostAfter = time.Minute
	w := protocol.Worker{Name: "w", Protocol: protocol.Version}
	list := must(b.Announce(t.Context(), w))
	b.expect("idle, and known to be", []bool{list.Idle, b.AllKnowIdle()}, []bool{true, false})
	hungUp, hangUp := context.WithCancel(t.Context())
	hangUp()
	w.Stamp = list.Stamp
	_, _ = b.Announce(hungUp, w)
	b.expect("known to be idle", b.AllKnowIdle(), true)
}

func TestAFinishedSweepLeavesMemory(t *testing.T) {
	b := newBench(t)
	b.submit("finished", program+"parameters: {x: 1}")
	b.submit("running", program+"parameters: {x: 2}")
	b.start("finished").end(protocol.Done)
	b.start("running")
	b.expect("open", must(b.StillOpen(t.Context())), []string{"running"})
}

package scheduler_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/control"
	"ablate/internal/protocol"
	. "ablate/internal/scheduler"
	"ablate/results/store"
)

func TestATrialThatTakesItsWorkerAlongFailsAlone(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"retries: 0\nparameters: {x: [1, 2, 3, 4]}")
	killer := b.query(`SELECT id FROM trials WHERE key = 2`)
	for range 2 * LossLimit { // each time, a worker with two slots
		slots := []*attempt{b.start("s"), b.start("s")}
		for _, a := range slots {
			switch {
			case a.Trial == "":
			case slots[0].Trial == killer || slots[1].Trial == killer:
				a.report(5, "loss", 1)
				a.lose()
			default:
				a.end(protocol.Done)
			}
		}
	}
	b.expect("states", b.states("s"), "done failed done done")
	b.expect("attempts", b.query(`SELECT attempts FROM trials ORDER BY key`), "4 10 1 1")
	b.expect("sweep", b.row("s").State, store.SweepDone)
	b.expect("cause", strings.HasPrefix(b.query(`SELECT error FROM trials WHERE id = ?`, killer), "lost 10 times in a row"), true)

	b.steer(control.Retry, killer, "")
	b.start("s").lose()
	b.expect("after retry", b.states("s"), "done queued done done")
}

func TestATrialThatGetsFurtherMayBeLostAnyNumberOfTimes(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"retries: 0\nparameters: {x: 1}")
	for i := range int64(6 * LossLimit) {
		a := b.start("s")
		if i < 3*LossLimit {
			a.report(i/(LossLimit-1), "loss", 1)
		} else if i%(LossLimit-2) == 0 {
			a.checkpoint(0, false) // a program need not count steps
		}
		a.lose()
	}
	b.expect("state and failures", b.query(`SELECT state || failures FROM trials`), "queued0")
}

func TestASuspectThatGetsFurtherHoldsNoOtherBack(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"parameters: {x: [1, 2, 3]}")
	for range SuspectAfter {
		for _, a := range []*attempt{b.start("s"), b.start("s"), b.start("s")} {
			a.lose()
		}
	}
	first := b.start("s")
	b.start("s")
	b.expect("at first", b.states("s"), "running queued queued")
	first.report(1, "loss", 1)
	b.start("s")
	b.start("s")
	b.expect("after a report", b.states("s"), "running running queued")

	file := must(sql.Open("sqlite3", filepath.Join(string(b.Home), "results.db")))
	must(file.Exec(`UPDATE attempts SET started = datetime(started, '-2 minutes') WHERE outcome IS NULL`))
	b.check(file.Close())
	b.start("s")
	b.expect("once it has outlasted its lost attempts", b.states("s"), "running running running")
}

func TestAKilledRunIsBlamedOnNoTrialUnlessMemoryRanOut(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"retries: 0\nparameters: {x: 1}")
	claim := func() { must(InProcess{b.Scheduler}.Claim(t.Context(), b.claimFor("s", "own"))) }
	for range 3 * LossLimit {
		claim()
		b.restart()
		a := b.start("s")
		b.check(b.DB.Update(func(tx *store.Tx) error {
			return b.Lose(tx, store.Attempt{ID: a.Trial, Number: a.Attempt}, "silent", Excused)
		}))
	}
	b.expect("state and failures", b.query(`SELECT state || failures FROM trials`), "queued0")
	b.start("s").lose()
	for range OutOfMemoryLimit - 1 {
		b.expect("until the other losses reach the limit", b.states("s"), "queued")
		claim()
		b.check(b.Recover(t.Context(), true))
	}
	b.expect("state", b.states("s"), "failed")
}

package scheduler_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"ablate/internal/protocol"
	"ablate/results/store"
)

// search runs a sweep one trial at a time, with a loss that is least at x = 0.3.
func (b *bench) search(name string, steps int64, between func()) {
	for a := b.start(name); a.Trial != ""; a = b.start(name) {
		var params struct{ X float64 }
		b.check(json.Unmarshal(a.Params, &params))
		verdict := protocol.Continue
		for step := int64(1); step <= steps && verdict == protocol.Continue; step++ {
			between()
			verdict = a.report(step, "loss", (params.X-0.3)*(params.X-0.3))
		}
		a.end(map[protocol.Verdict]protocol.Outcome{protocol.Continue: protocol.Done, protocol.Stop: protocol.Stopped}[verdict])
		between()
	}
}

func TestRestartsAndFailedWritesDoNotChangeASearch(t *testing.T) {
	const text = program + `
method: bayes
run_cap: 30
metric: {name: loss}
early_terminate: {type: hyperband, min_iter: 1, eta: 2}
parameters: {x: {min: 0.0, max: 1.0}}`
	const everything = `SELECT params || state || step FROM results ORDER BY trial`
	calm, shaken := newBench(t), newBench(t)
	calm.submit("s", text)
	calm.search("s", 3, func() {})
	shaken.submit("s", text)
	calls := 0
	shaken.search("s", 3, func() {
		switch calls++; calls % 3 {
		case 0:
			shaken.restart()
		case 1:
			shaken.submit("s", text)
		default:
			_ = shaken.DB.Update(func(tx *store.Tx) error {
				return errors.Join(shaken.Draw(tx, "s"), errors.New("the disk is full"))
			})
		}
	})
	shaken.expect("results", shaken.query(everything), calm.query(everything))
	calm.expect("trials, and whether some stopped", calm.query(`SELECT count(*) || ' ' || max(state = 'stopped') FROM results`), "30 1")
	calm.expect("run again", calm.submit("s", text).State, store.SweepDone)
	calm.submit("s", strings.Replace(text, "run_cap: 30", "run_cap: 33", 1))
	calm.search("s", 3, func() {})
	calm.expect("trials with a higher cap", calm.query(`SELECT count(*) FROM results WHERE step > 0`), "33")
}

func TestASearchEndsAtItsTarget(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"method: random\nmetric: {name: loss, target: 0.001}\nparameters: {x: {min: 0.0, max: 1.0}}")
	b.search("s", 1, func() {})
	b.expect("state", b.row("s").State, store.SweepDone)
	b.expect("trials that reached it, if the last did", b.query(`SELECT trial = (SELECT max(key) FROM trials) FROM points WHERE value <= 0.001`), "1")
}

func TestTrialsThatATargetStoppedRunOnceItIsGone(t *testing.T) {
	const grid = program + "parameters: {x: [0.3, 0.5]}\n"
	b := newBench(t)
	for _, target := range []string{"0.001", "0.002"} {
		b.submit("s", grid+"metric: {name: loss, target: "+target+"}")
		b.search("s", 1, func() {})
		b.expect("with a target", b.states("s"), "done stopped")
	}
	b.submit("s", grid+"metric: {name: loss}")
	b.expect("without", b.states("s"), "done queued")
}

func TestSeedsStopTogether(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+`
seeds: [1, 2]
metric: {name: loss}
early_terminate: {type: hyperband, min_iter: 1, eta: 2}
parameters: {x: [0.3, 0.31, 0.32, 0.33, 0.9]}`)
	b.search("s", 3, func() {})
	b.expect("the worst", b.query(`SELECT state || step FROM results WHERE params ->> 'x' = 0.9 ORDER BY seed`), "stopped1 stopped0")
	b.expect("the best", b.query(`SELECT state || step FROM results WHERE params ->> 'x' = 0.3 ORDER BY seed`), "done3 done3")
}

func TestNoProposalIsMadeWithinAnUpdate(t *testing.T) {
	b := newBench(t)
	b.submit("s", program+"method: bayes\nrun_cap: 30\nmetric: {name: loss}\nparameters: {x: {min: 0.0, max: 1.0}}")
	for range 20 {
		a := b.start("s")
		a.report(1, "loss", 1)
		a.end(protocol.Done)
	}
	const trials = `SELECT count(*) FROM trials`
	b.expect("trials once the last has ended", b.query(trials), "20") // so its commit drew none
	b.start("s")
	b.expect("trials after a claim", b.query(trials), "21")
}

func TestASearchStopsOnceForAConstraintThatIsNeverReported(t *testing.T) {
	const text = program + `
method: bayes
run_cap: 12
metric: {name: loss}
constraints: ['latncy<10']
parameters: {x: {min: 0.0, max: 1.0}}`
	const outcome = `SELECT state || ' ' || (SELECT count(*) FROM results WHERE state = 'done') FROM sweeps`
	b := newBench(t)
	for _, want := range []string{"aborted 5", "done 12"} {
		b.submit("s", text)
		b.search("s", 1, func() {})
		b.expect("the sweep, and its trials", b.query(outcome), want)
	}
}

package plan

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/search"
)

// stopsAt reports a trial's values one by one, and gives the report at which it is stopped, or 0 once it is done.
func stopsAt(searcher *search.Searcher, t sweeps.Trial, values ...float64) int {
	for i, point := range curve(values...) {
		if searcher.Report(t.ID, []sweeps.Point{point}) {
			searcher.End(t.ID, "stopped")
			return i + 1
		}
	}
	searcher.End(t.ID, "done")
	return 0
}

func TestATrialAtItsLastReportRunsOn(t *testing.T) {
	p := newProject(t)
	for _, strict := range []bool{true, false} {
		searcher, trials := p.follow("loss", fmt.Sprintf("early_terminate: {min_iter: 3, strict: %v}", strict))
		p.equal(stopsAt(searcher, trials[0], 1, 1, 1), 0)
		p.equal(stopsAt(searcher, trials[2], 5, 5, 5), 0)
		p.equal(stopsAt(searcher, trials[4], 6, 6, 6, 6, 6), 4) // a longer one is stopped once it shows itself

		searcher.Restore(trials[6], "queued", curve(7, 7, 7)) // its verdict was waiting before a restart
		p.equal(searcher.Report(trials[6].ID, []sweeps.Point{{Step: 400, Value: 7}}), true)
	}
}

func TestAVerdictWaitsWhileNoTrialHasGoneFurther(t *testing.T) {
	p := newProject(t)
	searcher, trials := p.follow("loss", "early_terminate: {min_iter: 2}")
	report := func(i int, values ...float64) bool { return searcher.Report(trials[i].ID, curve(values...)) }
	p.equal([]bool{report(0, 1, 1), report(2, 5, 5), searcher.Wanted(trials[3].ID)}, []bool{false, false, true})
	p.equal([]bool{searcher.Report(trials[2].ID, []sweeps.Point{{Step: 300, Value: 5}}), searcher.Wanted(trials[3].ID)}, []bool{true, false})
	p.equal(report(4, 6, 6), true)
}

func TestASeedAtItsLastReportOutlivesItsConfiguration(t *testing.T) {
	p := newProject(t)
	searcher, trials := p.follow("loss", "early_terminate: {max_iter: 3, s: 1}")
	searcher.Report(trials[0].ID, curve(1, 1))
	p.equal(searcher.Report(trials[2].ID, curve(5, 5, 5)), false) // all its reports came at once
	p.equal([]bool{searcher.Report(trials[3].ID, curve(5)), searcher.Report(trials[2].ID, nil)}, []bool{true, false})
	p.equal(searcher.Wanted(trials[2].ID), true) // should it be handed back during its evaluation
}

// However trials of one length interleave, none is stopped at its last report once one has finished.
func TestNoInterleavingStopsAFinishedTrial(t *testing.T) {
	p := newProject(t)
	stops := 0
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		searcher, trials := p.follow("loss", fmt.Sprintf("early_terminate: {min_iter: 1, eta: 2, strict: %v}", seed%2 == 0))
		length, finished := 2+rng.IntN(7), false
		reports := map[string]int{}
		for len(trials) > 0 {
			i := rng.IntN(min(len(trials), 1+int(seed%5)))
			id := trials[i].ID
			if reports[id] == length {
				searcher.End(id, "done")
				finished = true
			} else if reports[id]++; searcher.Report(id, []sweeps.Point{{Step: int64(reports[id]), Value: rng.Float64()}}) {
				if stops++; reports[id] == length && finished {
					t.Fatalf("seed %d: a trial was stopped at its last report, %d", seed, length)
				}
				searcher.End(id, "stopped")
			} else {
				continue
			}
			trials = append(trials[:i], trials[i+1:]...)
		}
	}
	p.equal(stops > 1000, true)
}

func TestOfThreeTwoGoOnByTheirValueAtTheRung(t *testing.T) {
	p := newProject(t)
	const file = "program: x\nmetric: loss\nearly_terminate: {min_iter: 2}\nparameters: {a: [1, 2, 3, 4]}"
	verdicts := func(plan *Plan) (stops []int) {
		searcher := p.restart(plan, nil)
		for i, values := range [][]float64{{1, 1, 1}, {9, 9, 9}, {5, 5, 5}, {0, 8, 8}} {
			searcher.Restore(plan.Trials[i], "queued", nil)
			stops = append(stops, stopsAt(searcher, plan.Trials[i], values...))
		}
		return stops
	}
	p.equal(verdicts(p.planText(file)), []int{0, 2, 0, 2})

	p.storeAsFirstRelease(file)
	for _, plan := range []*Plan{p.plan("s"), p.plan("s.yaml"), p.planText(file + "\nretries: 1")} {
		p.equal(verdicts(plan), []int{0, 2, 2, 0})
	}
	p.equal(verdicts(p.plan("s", "name=copy")), []int{0, 2, 0, 2})
}

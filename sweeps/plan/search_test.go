package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/search"
)

const everyDistribution = `program: x
method: sobol
parameters:
  a: {min: 1, max: 4}
  b: {min: 1, max: 4.0}
  c: {distribution: log_uniform, min: -2, max: 0}
  d: {distribution: inv_log_uniform, min: 1, max: 3}
  e: {distribution: log_uniform_values, min: 1e-4, max: 1}
  f: {distribution: inv_log_uniform_values, min: 1e-4, max: 1}
  g: {distribution: normal, mu: 5, sigma: 2}
  h: {distribution: log_normal, mu: 1}
  i: {distribution: beta, a: 2, b: 1}
  j: {distribution: q_uniform, min: 1, max: 90, q: 16}
  k: {distribution: q_uniform, min: 0, max: 0.6, q: 0.1}
  l: {distribution: q_log_uniform, min: 0, max: 4}
  m: {distribution: q_log_uniform_values, min: 8, max: 512, q: 8}
  n: {distribution: q_normal, mu: 10, sigma: 3, q: 2}
  o: {distribution: q_log_normal, mu: 2, q: 0.5}
  p: {distribution: q_beta, a: 3, b: 3, q: 0.25}
  q: {values: [1, 2, 3], probabilities: [0.1, 0.1, 0.8]}
  r: {distribution: constant, value: 7}
`

func TestDistributions(t *testing.T) {
	p := newProject(t)
	trials := p.planText(everyDistribution, "run_cap=512").Trials
	const z = 0.67449 // the normal distribution's upper quartile
	exp, inf := math.Exp, math.Inf(1)
	for name, want := range map[string]struct {
		low, high, upperQuartile, step float64
		integer                        bool
	}{
		"a": {1, 4, 4, 1, true}, "b": {1, 4, 3.25, 0, false}, "c": {exp(-2), 1, exp(-0.5), 0, false},
		"d": {exp(-3), exp(-1), exp(-1.5), 0, false}, "e": {1e-4, 1, 0.1, 0, false}, "f": {1e-4, 1, 0.1, 0, false},
		"g": {-inf, inf, 5 + 2*z, 0, false}, "h": {0, inf, exp(1 + z), 0, false}, "i": {0, 1, math.Sqrt(0.75), 0, false},
		"j": {16, 80, 64, 16, true}, "k": {0, 0.6, 0.5, 0.1, false}, "l": {1, 54, 20, 1, true}, "m": {8, 512, 184, 8, true},
		"n": {-inf, inf, 12, 2, true}, "o": {0, inf, 14.5, 0.5, false}, "p": {0, 1, 0.75, 0.25, false},
		"q": {1, 3, 3, 1, true}, "r": {7, 7, 7, 1, true},
	} {
		var values []float64
		for _, value := range column(trials, name) {
			x, _ := value.(float64)
			n, integer := value.(int64)
			x += float64(n)
			if integer != want.integer || x < want.low || x > want.high ||
				want.step > 0 && (math.Abs(math.Remainder(x, want.step)) > 1e-9 || len(fmt.Sprint(x)) > 5) {
				t.Fatalf("%s drew %#v", name, value)
			}
			values = append(values, x)
		}
		slices.Sort(values)
		if got := values[384]; math.Abs(got/want.upperQuartile-1) > 0.02 {
			t.Errorf("%s has an upper quartile of %g, want %g", name, got, want.upperQuartile)
		}
	}
}

const bowlSweep = `program: x
method: bayes
metric: {name: score, goal: maximize}
parameters:
  x: {min: 0.0, max: 1.0}
  n: {min: 1, max: 5}
`

// report is a trial's one report of its score.
func report(t sweeps.Trial) []sweeps.Point {
	return []sweeps.Point{{Step: 1, Value: -math.Abs(sweeps.Flatten(t.Params)["x"].(float64) - 0.3)}}
}

// restart gives the searcher of a coordinator that finds these trials done.
func (p project) restart(plan *Plan, done []sweeps.Trial) *search.Searcher {
	s, err := file.Open(workloads, "", plan.Sweep.Definition())
	p.check(err)
	searcher := search.NewSearcher(s)
	for _, t := range done {
		searcher.Restore(t, "done", report(t))
	}
	return searcher
}

// search runs a search to its end, with or without a restart before each draw.
func (p project) search(plan *Plan, restarts bool) []sweeps.Trial {
	trials := slices.Clone(plan.Trials)
	for searcher := p.restart(plan, trials); ; {
		if restarts {
			searcher = p.restart(plan, trials)
		}
		next := searcher.Next()
		if len(next) == 0 {
			return trials
		}
		for _, t := range next {
			searcher.Report(t.ID, report(t))
			searcher.End(t.ID, "done")
		}
		trials = append(trials, next...)
	}
}

func TestARestartNeitherRepeatsNorAddsATrial(t *testing.T) {
	for _, method := range []string{"random", "sobol", "bayes"} {
		p := newProject(t)
		plan := p.planText(bowlSweep, "method="+method, "run_cap=61", "seeds=[1,2]", "metric.target=1")
		trials := p.search(plan, false)
		p.equal(len(slices.Compact(slices.Sorted(slices.Values(ids(trials))))), 60)
		p.equal(ids(p.search(plan, true)), ids(trials))
		known := append(plan.Trials, plan.Preview...)
		p.equal(ids(known), ids(trials[:map[bool]int{true: 2 * search.Startup, false: 60}[method == "bayes"]]))

		p.finish(plan, trials[len(plan.Trials):]...)
		again := p.plan("s.yaml")
		p.check(again.Dropped())
		p.equal([]any{again.Trials, again.Preview, again.Notices[1:]}, []any{trials, nil, []string{}})
		p.equal(ids(p.search(p.plan("s", "run_cap=80"), false)[:60]), ids(trials))
		p.mentions(p.plan("s", "seeds=[1,2,3]").Dropped(), "run_cap")
	}
}

func TestBayesFollowsTheGoal(t *testing.T) {
	p := newProject(t)
	near := 0
	for _, trial := range p.search(p.planText(bowlSweep, "run_cap=60"), false)[30:] {
		if report(trial)[0].Value > -0.1 {
			near++
		}
	}
	if near < 20 {
		t.Errorf("%d of the last 30 trials are near the maximum", near)
	}
}

func TestASmallSpaceIsDrawnOnceAndEnds(t *testing.T) {
	for _, method := range []string{"random", "sobol", "bayes"} {
		p := newProject(t)
		plan := p.planText(strings.Replace(bowlSweep, "{min: 0.0, max: 1.0}", "0.5", 1)+"rows: [{x: [0.1, 0.2]}, {x: 0.3, extra: [a, b]}]\nexclude: [{n: 1, x: 0.1}]", "method="+method)
		trials := p.search(plan, false)
		p.equal(len(trials), 19)
		p.equal(slices.Sorted(slices.Values(ids(trials))), slices.Sorted(slices.Values(ids(p.plan("s.yaml", "method=grid").Trials))))
	}
}

func TestAChangedSpaceKeepsTheFinishedTrialsWithinIt(t *testing.T) {
	p := newProject(t)
	grid := p.planText(bowlSweep, "method=grid", "x=[0.25,0.75]")
	p.finish(grid)
	wider := p.plan("s", "method=bayes", "x={min: 0.0, max: 1.0}")
	p.check(wider.Dropped())
	p.equal(ids(wider.Trials), ids(grid.Trials))
	p.mentions(p.plan("s", "method=bayes", "x={min: 0.0, max: 0.5}").Dropped(), "drop 5 finished", "x 0.75 is outside the range")
}

func TestASearchOfTheTrainer(t *testing.T) {
	p := newProject(t)
	plan := p.planText(`method: random
run_cap: 50
parameters:
  beta: {distribution: normal, mu: 0.9, sigma: 0.3}
  luma: [false, true]
  embedding: [stretch, multichannel]
  width: {distribution: q_uniform, min: 16, max: 64, q: 16}
`)
	p.equal(len(plan.Trials), 50)
	for _, trial := range plan.Trials {
		if values := sweeps.Flatten(trial.Params); values["beta"].(float64) > 1 || values["luma"] == true && values["embedding"] == "multichannel" {
			t.Errorf("drew %s", trial.Params)
		}
	}
	p.finish(plan)
	p.equal(p.plan("s").Trials, plan.Trials)
	lineage := func(t sweeps.Trial) string { return t.Lineage }
	p.equal(collect(p.plan("s", "epochs=9").Trials, lineage), collect(plan.Trials, lineage))
}

func TestTarget(t *testing.T) {
	p := newProject(t)
	plan := p.planText(bowlSweep, "metric.target=-0.01")
	trials := p.search(plan, true)
	reached := slices.IndexFunc(trials, func(t sweeps.Trial) bool { return report(t)[0].Value >= -0.01 })
	p.equal(reached, len(trials)-1)

	searcher, grid := p.follow("{name: loss, target: 0.5}", "")
	searcher.Report(grid[0].ID, []sweeps.Point{{Step: 1, Value: math.Inf(-1)}, {Step: 2, Value: math.NaN()}, {Step: 3, Value: 0.6}})
	p.equal(searcher.Wanted(grid[2].ID), true)
	searcher.Report(grid[0].ID, []sweeps.Point{{Step: 4, Value: 0.5}})
	p.equal([]bool{searcher.Wanted(grid[1].ID), searcher.Wanted(grid[2].ID)}, []bool{true, false})
}

// follow gives the searcher of a grid with two seeds.
func (p project) follow(metric, more string) (*search.Searcher, []sweeps.Trial) {
	plan := p.planText("program: x\nparameters: {a: {min: 1, max: 9}}\nseeds: [1, 2]\nmetric: " + metric + "\n" + more)
	searcher := search.NewSearcher(plan.Sweep)
	for _, t := range plan.Trials {
		searcher.Restore(t, "queued", nil)
	}
	return searcher, plan.Trials
}

func curve(values ...float64) (points []sweeps.Point) {
	for i, value := range values {
		points = append(points, sweeps.Point{Step: int64(100 * (i + 1)), Value: value})
	}
	return points
}

func TestHyperband(t *testing.T) {
	p := newProject(t)
	nan := math.NaN()
	curves := [][]sweeps.Point{curve(5, 4, 3, 3), curve(6), curve(6, 5), curve(1, 9), curve(nan, nan), curve(2, 2, 2, 3.5), curve(4, 4)}
	for strict, want := range map[bool]string{false: "....x..", true: "...xx.."} {
		searcher, trials := p.follow("loss", fmt.Sprint("early_terminate: {type: hyperband, min_iter: 2, eta: 2, strict: ", strict, "}"))
		got := ""
		for i, points := range curves {
			first, second := trials[2*i], trials[2*i+1]
			stop := searcher.Report(first.ID, points)
			got += map[bool]string{true: "x", false: "."}[stop]
			p.equal(searcher.Wanted(second.ID), !stop)
			if len(points) > 1 { // the verdict on the first seed holds, however the second does
				p.equal(searcher.Report(second.ID, curve(99, 99)), stop)
			}
		}
		p.equal(got, want)
	}
}

func TestHyperbandAfterRestarts(t *testing.T) {
	p := newProject(t)
	searcher, trials := p.follow("loss", "early_terminate: {type: hyperband, min_iter: 3}")
	searcher.Restore(trials[0], "done", curve(3, 2, 1, 1, 1))
	searcher.Restore(trials[2], "stopped", curve(4, 4, 4))
	p.equal([]bool{searcher.Wanted(trials[1].ID), searcher.Wanted(trials[3].ID)}, []bool{true, false})

	redone := trials[4].ID // it goes back to a checkpoint, and its lost reports no longer count
	p.equal([]bool{searcher.Report(redone, curve(5, 0)), searcher.Report(redone, curve(5, 5)), searcher.Report(redone, []sweeps.Point{{Step: 300, Value: 5}})}, []bool{false, false, true})

	searcher.End(trials[2].ID, "queued") // the user retries it
	p.equal(searcher.Report(trials[2].ID, []sweeps.Point{{Step: 400, Value: 9}}), false)

	searcher.Restore(trials[6], "queued", curve(9, 9, 9)) // retried before this restart
	searcher.Restore(trials[7], "stopped", curve(9, 9, 9))
	p.equal(searcher.Wanted(trials[6].ID), true)
}

func TestRungsPastTheLastReportGetANotice(t *testing.T) {
	p := newProject(t)
	const written = "early_terminate: {type: hyperband, min_iter: 3}\nparameters: {epochs: 1, epoch_steps: 3000}"
	p.mentions(p.planText(written).Notices, "s.yaml:1: trials are first judged at report 3")
	p.equal(p.planText(written, "epoch_steps=3001").Notices, nil)
}

func TestMinimisingAnAccuracyByDefaultGetsANotice(t *testing.T) {
	p := newProject(t)
	p.mentions(p.planText("program: x\nmetric: val_acc").Notices, "s.yaml:2: the lowest val_acc counts as best")
	p.equal(len(p.planText("program: x\nmetric: {name: val_acc, goal: minimize}").Notices), 0)
	p.equal(len(p.planText("program: x\nmetric: dice_loss").Notices), 0)
}

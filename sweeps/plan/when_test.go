package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/search"
)

const conditional = `program: x
metric: score
parameters:
  nesterov: {values: [false, true], when: {momentum: {min: 0.5}}}
  optimizer: [adam, sgd]
  momentum: {values: [0, 0.9], when: {optimizer: [sgd]}}
  adam:
    when: {optimizer: adam}
    parameters:
      kind: [plain, w]
      decay: {value: 0.1, when: {kind: w}}
`

func TestAParameterThatDoesNotApplyIsNotPassed(t *testing.T) {
	p := newProject(t)
	want := []string{
		`{"optimizer":"adam","adam":{"kind":"plain"}}`, `{"optimizer":"adam","adam":{"kind":"w","decay":0.1}}`, `{"optimizer":"sgd","momentum":0}`,
		`{"nesterov":false,"optimizer":"sgd","momentum":0.9}`, `{"nesterov":true,"optimizer":"sgd","momentum":0.9}`,
	}
	plan := p.planText(conditional)
	p.equal([]any{paramsOf(plan.Trials), len(plan.Notices), plan.Trials[2].Label}, []any{want, 0, "optimizer=sgd momentum=0"})
	p.equal(len(p.planText(conditional, "momentum=0.1").Trials), 3)
	p.equal(len(p.planText(conditional, "optimizer=adam").Notices), 0)

	for _, method := range []string{"random", "bayes"} {
		plan := p.planText(conditional, "method="+method)
		p.equal(slices.Sorted(slices.Values(paramsOf(append(plan.Trials, plan.Preview...)))), slices.Sorted(slices.Values(want)))
	}
	p.finish(plan)
	p.equal(ids(p.plan("s", "method=bayes").Trials), ids(plan.Trials))
}

func TestBranchesAddUpAndDoNotMultiply(t *testing.T) {
	text := "program: x\nparameters:\n  branch: {min: 1, max: 12}\n"
	for i := 1; i <= 12; i++ {
		text += fmt.Sprintf("  p%d: {min: 1, max: 10, when: {branch: %[1]d}}\n", i)
	}
	p := newProject(t)
	p.equal(len(p.planText(text).Trials), 120)
}

func TestBadConditions(t *testing.T) {
	p := newProject(t)
	p.refused(strings.Replace(conditional, "optimizer: [sgd]", "optimiser: [sgd]", 1), `s.yaml:6: when names "optimiser"`)
	p.refused(strings.Replace(conditional, "optimizer: [sgd]", "nesterov: true", 1), "depends on itself")
	p.refused(conditional+`command: [x, "run-${param:momentum}"]`, "does not meet its `when`")
	p.mentions(p.planText(strings.Replace(conditional, "[sgd]", "[SGD]", 1)).Notices, "s.yaml:6: no value of optimizer meets")
	p.equal(len(p.planText("parameters: {beta: {values: [0.5, 0.6], when: {luma: true}}, luma: [false, true]}").Trials), 3)
}

func TestStart(t *testing.T) {
	p := newProject(t)
	const start = "start: [{x: 0.1, n: 2}, {x: 1}, {x: 0.1, n: 2}]\nrun_cap: 14\n"
	for _, method := range []string{"random", "bayes"} {
		plan := p.planText(bowlSweep+start, "method="+method)
		trials := p.search(plan, false)
		p.equal([]any{len(trials), paramsOf(trials)[0], column(trials, "x")[1]}, []any{14, `{"x":0.1,"n":2}`, 1.0})
		p.equal(ids(p.search(plan, true)), ids(trials))
	}
	p.refused(bowlSweep+"start: [{x: 2}]", "s.yaml:7: this item of start cannot run: x 2 is not among the values at s.yaml:5")
	p.refused(bowlSweep+"start: [{y: 2}]", `start names "y"`)
	p.refused(conditional+"method: random\nstart: [{optimizer: adam, momentum: 0.9}]", "momentum, which does not apply")
	p.equal(paramsOf(p.planText(conditional+"method: random\nstart: [{adam: {kind: w}}]").Trials), []string{`{"optimizer":"adam","adam":{"kind":"w","decay":0.1}}`})
}

func TestASteppedRangeIsTheSameInAGridAndASearch(t *testing.T) {
	p := newProject(t)
	values := func(bounds, method string) (all []string, notices []string) {
		plan := p.planText("program: x\nrun_cap: 99\nparameters: {a: {distribution: q_uniform, "+bounds+"}}", "method="+method)
		return slices.Sorted(slices.Values(titles(plan.Trials))), plan.Notices
	}
	for bounds, want := range map[string]string{
		"min: 1, max: 9, q: 2": "a=1 a=3 a=5 a=7 a=9", "min: 0.05, max: 0.35, q: 0.1": "a=0.05 a=0.15 a=0.25 a=0.35", "min: 0, max: 5, q: 2": "a=0 a=2 a=4",
		"min: -0.3, max: 0.1, q: 0.1": "a=-0.1 a=-0.2 a=-0.3 a=0 a=0.1",
	} {
		for _, method := range []string{"grid", "random"} {
			got, _ := values(bounds, method)
			p.equal(strings.Join(got, " "), want)
		}
	}
	_, notices := values("min: 1, max: 8, q: 2", "grid")
	p.mentions(notices, "a grid takes 1, 3, … and a search the multiples of 2; with max: 7 both")
}

func TestTheBestValueScoresATrial(t *testing.T) {
	p := newProject(t)
	for summary, stops := range map[string]bool{"last": true, "best": false} {
		searcher, trials := p.follow("{name: loss, summary: "+summary+"}", "early_terminate: {type: hyperband, min_iter: 2, eta: 3}")
		searcher.Report(trials[0].ID, curve(5, 4, 3))
		p.equal(searcher.Report(trials[2].ID, curve(1, 9)), stops)
	}
}

func TestATargetCountsOnlyWithinTheConstraints(t *testing.T) {
	p := newProject(t)
	searcher, trials := p.follow("{name: loss, target: 1, summary: best}", "constraints: ['size<20']")
	for i, sizes := range [][]sweeps.Point{curve(20, 10), curve(19, 30)} {
		for _, seed := range trials[2*i:][:2] {
			p.equal(searcher.Wanted(trials[6].ID), true) // one seed is not the mean
			searcher.ReportOthers(seed.ID, map[string][]sweeps.Point{"size": sizes})
			searcher.Report(seed.ID, curve(0.5, 2))
			searcher.End(seed.ID, "done")
		}
		p.equal(searcher.Wanted(trials[6].ID), i == 0)
	}
}

func TestBadObjectives(t *testing.T) {
	p := newProject(t)
	for text, want := range map[string]string{
		"metric: a\nmetrics: [b, c]": "keep one", "metrics: []": "1 to 8", "metrics: [a, a]": "a twice", "metrics: [a, {name: b, summary: best}]": "only the first",
		"metric: a\nconstraints: ['b<fast']": "no constraint", "metric: a\nconstraints: [b]": "no constraint", "constraints: ['b<1']": "need a metric",
		"metric: a\nconstraints: ['n<1']": "n is a parameter", "metric: {name: a, summary: mean}": "last or best",
		"metric: a\nmethod: bayes\nlearn_from: gone": `no stored sweep is named "gone"`,
	} {
		p.refused("program: x\nparameters: {n: [1, 2]}\n"+text, want)
	}
}

func TestAPreparedDrawIsTheOneThatNextWouldMake(t *testing.T) {
	p := newProject(t)
	plan := p.planText(bowlSweep, "run_cap=15")
	trials := p.search(plan, false)
	searcher := p.restart(plan, trials[:search.Startup+2])
	searcher.Prepare()()()
	p.equal([]any{searcher.Prepare() == nil, ids(searcher.Next())}, []any{true, ids(trials[search.Startup+2:][:1])})
}

func TestBayesDrawsNearWhatIsExcluded(t *testing.T) {
	p := newProject(t)
	trials := p.search(p.planText(bowlSweep+"exclude: [{n: [1, 2, 4, 5]}]", "run_cap=25"), false)
	if best := slices.Max(collect(trials, func(t sweeps.Trial) float64 { return report(t)[0].Value })); best < -0.005 {
		t.Errorf("the best is %g from the maximum", -best)
	}
}

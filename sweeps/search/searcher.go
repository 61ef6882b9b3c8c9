package search

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"

	"ablate/sweeps"
)

// Searcher steers a running sweep: it draws a search's next trials, stops unpromising ones, and watches for
// the target. Restore rebuilds it from the stored trials. It is not safe for concurrent use.
type Searcher struct {
	sweep          *sweeps.Sweep
	drawer         *drawer // nil for a grid
	history        []Observation
	trials         map[string]*trialState
	configurations map[string]*configuration
	rungs          []Rung
	lengths        map[int]bool // the numbers of reports with which trials have finished
	furthest       int          // the most reports that any trial has made
	reached        bool
	others         []string       // the sweep's OtherMetrics
	prepared       []sweeps.Trial // for Next, if it is not nil
}

// configuration is the seeds of one set of parameters. The first of them to reach a rung
// is judged there, and the verdict holds for all.
type configuration struct {
	trials      []*trialState
	observation int       // in the history; -1 if it is not there
	rungs       []float64 // its loss at each that it has reached
	verdict     verdict   // at the latest of them
	stopped     bool
	spared      bool // a seed has run to its end, or the user has overruled a stop
	begun       bool
}

// trialState holds losses: the metric's values, negated if higher is better, and +Inf if not finite.
type trialState struct {
	*configuration
	state       string
	step, steps int64 // at its latest report, and at its end; the latter is 0 if it is not known
	last        float64
	records     []sweeps.Point   // the reports that were better than all before
	others      [][]sweeps.Point // the values, not losses, of the other metrics that may yet count
	latest      float64          // the last finite loss
	reported    bool
	bestSoFar   []sweeps.Point // at each report, while Hyperband may still need it
}

// NewSearcher starts with no trials.
func NewSearcher(s *sweeps.Sweep) *Searcher {
	p := &Searcher{sweep: s, trials: map[string]*trialState{}, configurations: map[string]*configuration{}, lengths: map[int]bool{}}
	if s.DrawsLate() {
		p.drawer = newDrawer(s)
		p.history = p.drawer.observations(s.Lessons)
	}
	p.others = s.OtherMetrics()
	if s.Hyperband != nil {
		p.rungs = make([]Rung, len(s.Hyperband.Rungs))
	}
	return p
}

// Restore enters a stored trial with its state and its reports so far, and judges none of them.
// It reads the trial's ID, Configuration, Draw and Steps. Call it also for a trial from Next
// that turns out to have results already.
func (p *Searcher) Restore(trial sweeps.Trial, state string, points []sweeps.Point) {
	t := p.follow(trial)
	for _, point := range points {
		p.report(t, point, false)
	}
	p.End(trial.ID, state)
	// A seed that is queued in mid-run, beside a stopped one, has been retried by the user.
	has := func(state string) bool {
		return slices.ContainsFunc(t.trials, func(seed *trialState) bool { return seed.reported && seed.state == state })
	}
	t.stopped = !t.spared && has("stopped") && !has("queued")
}

func (p *Searcher) follow(trial sweeps.Trial) *trialState {
	if t := p.trials[trial.ID]; t != nil {
		return t
	}
	c := p.configurations[trial.Configuration]
	if c == nil {
		c = &configuration{observation: -1}
		p.configurations[trial.Configuration] = c
	}
	if p.drawer != nil {
		var made draw
		readable := json.Unmarshal(trial.Draw, &made) == nil
		p.drawer.note(made, trial)
		if _, unit, ok := p.drawer.locate(made, func() map[string]any { return nil }); readable && ok && c.observation < 0 {
			c.observation, p.history = len(p.history), append(p.history, Observation{Point: unit, Pending: true})
		}
	}
	none := math.Inf(1)
	t := &trialState{configuration: c, state: "queued", steps: int64(trial.Steps), last: none, latest: none, others: make([][]sweeps.Point, len(p.others))}
	p.trials[trial.ID], c.trials = t, append(c.trials, t)
	return t
}

// Report enters a trial's new values of the metric, and says whether the trial should stop.
// A step that was reported before, as after a restart from a checkpoint, replaces all from there on.
func (p *Searcher) Report(id string, points []sweeps.Point) (stop bool) {
	t := p.trials[id]
	if t == nil {
		return false
	}
	for _, point := range points {
		p.report(t, point, true)
	}
	return t.stopped && !p.atEnd(t)
}

// ReportOthers enters a trial's new values of the further objectives and the constraints, from curves by name.
func (p *Searcher) ReportOthers(id string, curves map[string][]sweeps.Point) {
	t := p.trials[id]
	if t == nil || len(p.others) == 0 {
		return
	}
	for i, name := range p.others {
		for _, point := range curves[name] {
			if t.others[i] = before(t.others[i], point.Step); !p.byBest() {
				t.others[i] = t.others[i][:0]
			}
			t.others[i] = append(t.others[i], point)
		}
	}
	p.observe(t.configuration)
}

// before gives the points before a step.
func before(points []sweeps.Point, step int64) []sweeps.Point {
	return points[:sort.Search(len(points), func(i int) bool { return points[i].Step >= step })]
}

func (p *Searcher) byBest() bool { return p.sweep.Metric.Summary == "best" }

func (t *trialState) best() sweeps.Point {
	if len(t.records) == 0 {
		return sweeps.Point{Value: math.Inf(1)}
	}
	return t.records[len(t.records)-1]
}

func (p *Searcher) report(t *trialState, point sweeps.Point, judge bool) {
	loss := p.sweep.Metric.Loss(point.Value)
	t.last, t.reported, t.begun = loss, true, true
	if t.records = before(t.records, point.Step); loss < t.best().Value {
		t.records = append(t.records, sweeps.Point{Step: point.Step, Value: loss})
	}
	if !math.IsInf(loss, 1) {
		t.latest = loss
	}
	p.reached = p.reached || len(p.sweep.Constraints) == 0 && p.onTarget(loss)
	if p.sweep.Hyperband != nil {
		p.enterRung(t, sweeps.Point{Step: point.Step, Value: loss}, judge)
	}
}

func (p *Searcher) onTarget(loss float64) bool {
	target := p.sweep.Metric.Target
	return target != nil && loss <= p.sweep.Metric.Loss(*target)
}

// End enters a trial's new state: done, stopped, failed or cancelled, or queued when it is to run again.
func (p *Searcher) End(id, state string) {
	t := p.trials[id]
	if t == nil {
		return
	}
	if state == "done" || state == "queued" && t.state == "stopped" {
		t.stopped, t.spared = false, true
	}
	if t.state = state; state == "done" && t.bestSoFar != nil {
		p.lengths[len(t.bestSoFar)], t.bestSoFar = true, nil
	}
	p.observe(t.configuration)
}

// observe sets a configuration's losses to the means over its seeds that have ended.
func (p *Searcher) observe(c *configuration) {
	o := Observation{Others: make([]float64, len(p.others)), Stopped: c.stopped}
	ended, counts := 0.0, make([]float64, len(p.others))
	for _, t := range c.trials {
		switch {
		case t.state == "failed":
			o.Loss, ended = o.Loss+p.impute(t), ended+1
		case t.state == "done", t.state == "stopped" && t.reported:
			score := sweeps.Point{Step: math.MaxInt64 - 1, Value: t.last}
			if p.byBest() {
				score = t.best()
			}
			o.Loss, ended = o.Loss+score.Value, ended+1
			for i, points := range t.others {
				if len(points) > 0 { // one that is first reported after that step, as in a final test, counts with its last value
					earlier := cmp.Or(len(before(points, score.Step+1)), len(points))
					o.Others[i], counts[i] = o.Others[i]+points[earlier-1].Value, counts[i]+1
				}
			}
		}
	}
	o.Loss, o.Pending = o.Loss/max(ended, 1), ended == 0
	for i := range o.Others {
		if o.Others[i] = p.sweep.OtherLoss(i, o.Others[i]/counts[i]); counts[i] == 0 && (o.Stopped || o.failed() && i >= len(p.sweep.Objectives)) {
			o.Others[i] = math.NaN()
		}
	}
	done := !slices.ContainsFunc(c.trials, func(t *trialState) bool { return t.state != "done" }) // constraints are on the mean of all seeds
	for i := len(p.sweep.Objectives); i < len(counts); i++ {
		if counts[i] > 0 && o.Others[i] > 0 && done {
			p.disqualify(c)
		}
	}
	if len(p.sweep.Constraints) > 0 && done && p.onTarget(o.Loss) {
		p.reached = p.reached || Space{Objectives: len(p.sweep.Objectives)}.feasible(o)
	}
	if c.observation >= 0 {
		o.Point = p.history[c.observation].Point
		p.history[c.observation] = o
	}
}

func (p *Searcher) impute(t *trialState) float64 {
	switch p.sweep.Metric.Impute {
	case "best":
		return t.best().Value
	case "latest":
		return t.latest
	}
	if value, err := strconv.ParseFloat(p.sweep.Metric.Impute, 64); err == nil {
		return p.sweep.Metric.Loss(value)
	}
	return math.Inf(1)
}

// Unreported names an objective or a constraint of an adaptive search that is missing from all trials, if exactly so many are done.
func (p *Searcher) Unreported(done int) string {
	if p.drawer == nil || !p.drawer.adaptive {
		return ""
	}
names:
	for i, name := range p.others {
		left := done
		for _, t := range p.trials {
			if len(t.others[i]) > 0 {
				continue names
			} else if t.state == "done" {
				left--
			}
		}
		if left == 0 {
			return name
		}
	}
	return ""
}

// Wanted is false for a queued trial that should not start: its configuration has been stopped,
// or the target was reached before its configuration began.
func (p *Searcher) Wanted(id string) bool {
	t := p.trials[id]
	return t == nil || (!t.stopped || p.atEnd(t)) && (t.begun || !p.reached)
}

// Prepare gives the slow part of the next draw, or nil if Next would be quick. That function works on copies,
// so it may run while other methods are called. The one that it gives hands the draw to the searcher, for Next.
func (p *Searcher) Prepare() func() (adopt func()) {
	d := p.drawer
	if d == nil || !d.adaptive || p.prepared != nil || p.reached || d.exhausted || d.full() ||
		len(p.history) < Startup || len(p.history) > mostModelled+len(p.sweep.Lessons) {
		return nil
	}
	history, seen, next := slices.Clone(p.history), maps.Clone(d.seen), d.next
	return func() func() {
		copied := newDrawer(p.sweep)
		copied.seen, copied.next = seen, next
		trials := append([]sweeps.Trial{}, copied.draw(history)...)
		return func() { p.prepared = trials }
	}
}

// Next draws a configuration and gives its trials. It gives none once the search is over.
func (p *Searcher) Next() []sweeps.Trial {
	if p.drawer == nil || p.reached {
		return nil
	}
	trials := p.prepared
	if p.prepared = nil; len(trials) == 0 || p.drawer.full() || p.drawer.seen[trials[0].ID] {
		trials = p.drawer.draw(p.history)
	}
	for _, trial := range trials {
		p.follow(trial)
	}
	return trials
}

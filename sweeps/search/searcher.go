package search

import (
	"encoding/json"
	"math"
	"slices"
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
}

// configuration is the seeds of one set of parameters. The first of them to reach a rung
// is judged there, and the verdict holds for all.
type configuration struct {
	trials      []*trialState
	observation int     // in the history; -1 if it is not there
	rungs       int     // how many it has reached
	rungLoss    float64 // its loss at the latest of them
	verdict     verdict // at that rung
	stopped     bool
	spared      bool // a seed has run to its end, or the user has overruled a stop
	begun       bool
}

// trialState holds losses: the metric's values, negated if higher is better, and +Inf if not finite.
type trialState struct {
	*configuration
	state       string
	step, steps int64 // at its latest report, and at its end; the latter is 0 if it is not known
	last, best  float64
	latest      float64 // the last finite loss
	reported    bool
	bestSoFar   []sweeps.Point // at each report, while Hyperband may still need it
}

// NewSearcher starts with no trials.
func NewSearcher(s *sweeps.Sweep) *Searcher {
	p := &Searcher{sweep: s, trials: map[string]*trialState{}, configurations: map[string]*configuration{}, lengths: map[int]bool{}}
	if s.DrawsLate() {
		p.drawer = newDrawer(s)
	}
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
	t := &trialState{configuration: c, state: "queued", steps: int64(trial.Steps), last: none, best: none, latest: none}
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

func (p *Searcher) loss(value float64) float64 {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return math.Inf(1)
	case p.sweep.Metric.Goal == "maximize":
		return -value
	}
	return value
}

func (p *Searcher) report(t *trialState, point sweeps.Point, judge bool) {
	loss := p.loss(point.Value)
	t.last, t.best, t.reported, t.begun = loss, min(t.best, loss), true, true
	if !math.IsInf(loss, 1) {
		t.latest = loss
	}
	if target := p.sweep.Metric.Target; target != nil && loss <= p.loss(*target) {
		p.reached = true
	}
	if p.sweep.Hyperband != nil {
		p.enterRung(t, sweeps.Point{Step: point.Step, Value: loss}, judge)
	}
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
	if t.observation >= 0 {
		p.observe(t.configuration)
	}
}

// observe sets a configuration's loss to the mean over its seeds that have ended.
func (p *Searcher) observe(c *configuration) {
	o := &p.history[c.observation]
	sum, ended := 0.0, 0
	for _, t := range c.trials {
		switch {
		case t.state == "failed":
			sum, ended = sum+p.impute(t), ended+1
		case t.state == "done", t.state == "stopped" && t.reported:
			sum, ended = sum+t.last, ended+1
		}
	}
	o.Loss, o.Pending, o.Stopped = sum/float64(max(ended, 1)), ended == 0, c.stopped
}

func (p *Searcher) impute(t *trialState) float64 {
	switch p.sweep.Metric.Impute {
	case "best":
		return t.best
	case "latest":
		return t.latest
	}
	if value, err := strconv.ParseFloat(p.sweep.Metric.Impute, 64); err == nil {
		return p.loss(value)
	}
	return math.Inf(1)
}

// Wanted is false for a queued trial that should not start: its configuration has been stopped,
// or the target was reached before its configuration began.
func (p *Searcher) Wanted(id string) bool {
	t := p.trials[id]
	return t == nil || (!t.stopped || p.atEnd(t)) && (t.begun || !p.reached)
}

// Next draws a configuration and gives its trials. It gives none once the search is over.
func (p *Searcher) Next() []sweeps.Trial {
	if p.drawer == nil || p.reached {
		return nil
	}
	trials := p.drawer.draw(p.history)
	for _, trial := range trials {
		p.follow(trial)
	}
	return trials
}

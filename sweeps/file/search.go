package file

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ablate/sweeps"
	"ablate/sweeps/search"
	"ablate/sweeps/syntax"
)

func (r *reader) readSearch() {
	r.Method = "grid"
	if n := r.top["method"]; n != nil {
		r.Method = n.Option("method", append([]string{"grid"}, search.Names()...)...)
	}
	if n := r.top["run_cap"]; n != nil {
		r.RunCap = int(n.Integer("run_cap", 1, sweeps.MaxTrials))
	}
	if n := r.top["search_seed"]; n != nil {
		r.SearchSeed = uint64(n.Integer("search_seed", 0, 1<<53))
	}
	r.readObjectives()
	r.readConstraints()
	if n := r.top["early_terminate"]; n != nil {
		r.readHyperband(n)
	}
	const needs = "%s needs a metric, such as `metric: {name: loss, goal: minimize}`"
	if r.Metric.Name == "" && r.Method == "bayes" {
		r.top["method"].Refuse(needs, "method: bayes")
	}
	if r.Metric.Name == "" && r.Hyperband != nil {
		r.Places["early_terminate"].Refuse(needs, "early_terminate")
	}
	if r.Hyperband != nil && len(r.Objectives) > 0 {
		r.Notice(r.Places["early_terminate"], "early_terminate judges by %s alone, so it may stop trials that would reach the Pareto front", r.Metric.Name)
	}
}

func (r *reader) readMetric(n *syntax.Node, at syntax.Place) sweeps.Metric {
	m := sweeps.Metric{Goal: "minimize"}
	if n == nil {
		return cmp.Or(r.rules.Metric, m)
	}
	fields := map[string]*syntax.Node{"name": n}
	if n.Shape != syntax.Scalar {
		fields = n.Fields("metric", "name", "goal", "summary", "target", "impute", "impute_while_running")
	}
	switch name := fields["name"]; {
	case name == nil && r.rules.Metric.Name == "":
		at.Refuse("metric needs a name")
	case name == nil:
		m = r.rules.Metric
	case r.rules.Metrics == nil:
		m.Name = name.Word("metric.name")
	default:
		m.Name = r.metricName(name.Word("metric.name"), name)
		m.Goal = r.rules.Goal(m.Name)
	}
	if n := fields["goal"]; n != nil {
		m.Goal = strings.Replace(n.Option("metric.goal", "minimize", "maximize", "minimise", "maximise"), "ise", "ize", 1)
	} else if m.Goal == "minimize" && sweeps.UsualGoal(m.Name) == "maximize" {
		r.Notice(at, "the lowest %s counts as best, since a metric's goal is minimize by default; "+
			"for the highest, write `metric: {name: %[1]s, goal: maximize}`", m.Name)
	}
	if n := fields["summary"]; n != nil {
		m.Summary = n.Option("metric.summary", "last", "best")
	}
	if n := fields["target"]; n != nil && !n.Null() {
		target, _ := n.Number("metric.target")
		m.Target = &target
	}
	if n := fields["impute"]; n != nil {
		if _, isText := n.Scalar.(string); isText {
			m.Impute = n.Option("metric.impute", "worst", "best", "latest")
		} else {
			value, _ := n.Number("metric.impute")
			m.Impute = strconv.FormatFloat(value, 'g', -1, 64)
		}
	}
	if n := fields["impute_while_running"]; n != nil {
		r.Notice(n.Place, "passed over impute_while_running, which only the W&B service uses")
	}
	return m
}

func (r *reader) readHyperband(n *syntax.Node) {
	at := r.Places["early_terminate"]
	fields := n.Fields("early_terminate", "type", "min_iter", "max_iter", "s", "eta", "strict")
	h := &sweeps.Hyperband{Eta: 3, Strict: r.Source.Old == nil, RoundUp: r.Source.Old != nil}
	if n := fields["type"]; n != nil {
		n.Option("early_terminate.type", "hyperband")
	}
	if n := fields["eta"]; n != nil {
		if h.Eta, _ = n.Number("early_terminate.eta"); h.Eta <= 1 {
			n.Refuse("early_terminate.eta must be above 1, not %s", n.Text)
		}
	}
	if n := fields["strict"]; n != nil {
		h.Strict = n.Flag("early_terminate.strict")
	}
	count := func(key string) float64 {
		if fields[key] == nil {
			return 0
		}
		return float64(fields[key].Integer("early_terminate."+key, 1, 1e12))
	}
	h.Last = int(count("max_iter"))
	switch first, last, s := count("min_iter"), count("max_iter"), count("s"); {
	case last > 0 && s > 0:
		h.Rungs = search.RungsBelow(last, h.Eta, int(s))
	case first > 0:
		h.Rungs = slices.DeleteFunc(search.RungsFrom(first, h.Eta), func(rung int) bool { return last > 0 && float64(rung) >= last })
	default:
		at.Refuse("early_terminate needs min_iter, or max_iter and s")
	}
	if len(h.Rungs) == 0 {
		at.Refuse("early_terminate would never judge a trial: raise max_iter")
	}
	r.Hyperband = h
}

package file

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
)

// mostObjectives bounds the models that each proposal fits.
const mostObjectives = 8

// readObjectives reads metric, or metrics, whose first is then the sweep's metric.
func (r *reader) readObjectives() {
	n := r.top["metrics"]
	if n == nil {
		r.Metric = r.readMetric(r.top["metric"], r.Places["metric"])
		return
	}
	if r.top["metric"] != nil {
		r.Places["metrics"].Refuse("metric (%s) and metrics both say what to optimise; keep one", r.Places["metric"])
	}
	if len(n.Each()) == 0 || len(n.Each()) > mostObjectives {
		n.Refuse("metrics takes 1 to %d objectives, such as [{name: accuracy, goal: maximize}, {name: latency, goal: minimize}]", mostObjectives)
		return
	}
	r.Metric = r.readMetric(n.Each()[0], n.Place)
	for _, item := range n.Each()[1:] {
		m := r.readMetric(item, item.Place)
		if m.Name == r.Metric.Name || slices.Contains(r.OtherMetrics(), m.Name) {
			item.Refuse("metrics has %s twice", m.Name)
		}
		if m.Target != nil || m.Impute != "" || m.Summary != "" {
			item.Refuse("only the first of metrics takes target, impute or summary; the others are read at the step that it picks")
		}
		r.Objectives = append(r.Objectives, m)
	}
}

var constraintForm = regexp.MustCompile(`^\s*(.+?)\s*(!=|<=|>=|==|=|<|>)\s*(.*?)\s*$`)

func (r *reader) readConstraints() {
	for _, item := range r.top["constraints"].Each() {
		parts := append(constraintForm.FindStringSubmatch(item.Word("each constraint")), "", "", "", "")
		bound, err := strconv.ParseFloat(parts[3], 64)
		switch {
		case err != nil || bound-bound != 0:
			item.Refuse("%s is no constraint: compare a metric with a number, as in 'latency<20'", item.Shown())
		case r.names[parts[1]]:
			item.Refuse("a constraint limits a metric, and %s is a parameter: narrow its values, or use exclude", parts[1])
		case r.Metric.Name == "":
			item.Refuse("constraints need a metric to optimise, such as `metric: {name: loss, goal: minimize}`")
		case len(r.Constraints) == mostObjectives:
			item.Refuse("a sweep takes at most %d constraints", mostObjectives)
		default:
			name := r.metricName(parts[1], item)
			r.Constraints = append(r.Constraints, sweeps.Constraint{Metric: name, Operator: strings.Replace(parts[2], "==", "=", 1), Bound: bound})
		}
	}
}

// metricName is a name as the workload spells it.
func (r *reader) metricName(name string, n *syntax.Node) string {
	known, ok := spelling.Match(name, r.rules.Metrics)
	if r.rules.Metrics == nil {
		return name
	} else if !ok {
		n.Refuse("unknown metric %.80q%s%s", name, syntax.KeyHint(name, r.rules.Metrics), r.rules.UnknownHint)
	}
	return known
}

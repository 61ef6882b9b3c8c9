package sweeps

import (
	"encoding/json"
	"math"
	"strconv"
)

// Constraint is a limit on a metric, such as latency<20.
type Constraint struct {
	Metric   string  `json:"metric"`
	Operator string  `json:"operator"` // <, <=, >, >=, = or !=
	Bound    float64 `json:"bound"`
}

func (c Constraint) String() string {
	return c.Metric + c.Operator + strconv.FormatFloat(c.Bound, 'g', -1, 64)
}

// Excess is how far a value is from meeting the constraint. It is above 0 just if the value does not meet it.
func (c Constraint) Excess(value float64) float64 {
	excess := value - c.Bound
	switch c.Operator {
	case ">", ">=":
		excess = -excess
	case "=":
		excess = math.Abs(excess)
	case "!=":
		excess = -math.Abs(excess)
	}
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return math.Inf(1)
	case excess == 0 && (c.Operator == "<" || c.Operator == ">" || c.Operator == "!="):
		return 1e-300
	}
	return excess
}

// Loss is a value of the metric, negated if higher is better, and +Inf if it is not finite.
func (m Metric) Loss(value float64) float64 {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return math.Inf(1)
	case m.Goal == "maximize":
		return -value
	}
	return value
}

// OtherMetrics names the metrics that judge a trial besides the first: the further objectives, and then each constraint's.
func (s Summary) OtherMetrics() (names []string) {
	for _, m := range s.Objectives {
		names = append(names, m.Name)
	}
	for _, c := range s.Constraints {
		names = append(names, c.Metric)
	}
	return names
}

// OtherLoss is the Loss or the Excess of a value of the i-th of OtherMetrics.
func (s Summary) OtherLoss(i int, value float64) float64 {
	if i < len(s.Objectives) {
		return s.Objectives[i].Loss(value)
	}
	return s.Constraints[i-len(s.Objectives)].Excess(value)
}

// Outcome is a finished configuration, with its finite values of some metrics.
type Outcome struct {
	Params  json.RawMessage    `json:"params"`
	Values  map[string]float64 `json:"values"` // only those that are finite
	Stopped bool               `json:"stopped,omitempty"`
}

package file

import (
	"maps"
	"math"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/search"
	"ablate/sweeps/syntax"
)

// distributionKeys gives the keys that each distribution reads.
var distributionKeys = map[string][]string{
	"constant":                    {"value"},
	"categorical":                 {"values", "probabilities"},
	"categorical_w_probabilities": {"values", "probabilities"},
	"int_uniform":                 {"min", "max"},
	"uniform":                     {"min", "max"},
	"log_uniform":                 {"min", "max"},
	"log_uniform_values":          {"min", "max"},
	"inv_log_uniform":             {"min", "max"},
	"inv_log_uniform_values":      {"min", "max"},
	"normal":                      {"mu", "sigma"},
	"log_normal":                  {"mu", "sigma"},
	"beta":                        {"a", "b"},
	"q_uniform":                   {"min", "max", "q"},
	"q_log_uniform":               {"min", "max", "q"},
	"q_log_uniform_values":        {"min", "max", "q"},
	"q_normal":                    {"mu", "sigma", "q"},
	"q_log_normal":                {"mu", "sigma", "q"},
	"q_beta":                      {"a", "b", "q"},
}

// specification is a parameter in the long form: {values: [...]}, {min: 0, max: 1} and so on.
type specification struct {
	*sweeps.Parameter
	kind   string
	fields map[string]*syntax.Node
}

func (r *reader) readSpecification(p *sweeps.Parameter, n *syntax.Node) {
	s := specification{Parameter: p, fields: n.Fields(p.Name,
		"value", "values", "probabilities", "distribution", "min", "max", "q", "mu", "sigma", "a", "b", "parameters", "when")}
	if s.kind = s.readKind(); n.Failed() {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(s.fields)) {
		if key != "distribution" && key != "when" && !slices.Contains(distributionKeys[s.kind], key) {
			s.fields[key].Refuse("%s is %s, which takes %s but not %s", p.Name, s.kind, strings.Join(distributionKeys[s.kind], ", "), key)
		}
	}
	switch {
	case s.kind == "constant":
		value := s.need("value")
		p.Values = []any{r.Setup.Check(p, value.Value(), value)}
	case strings.HasPrefix(s.kind, "categorical"):
		if weights := s.fields["probabilities"]; weights != nil && !r.Searching() {
			weights.Refuse("%s has probabilities, which a grid cannot use: set `method: random`", p.Name)
		}
		r.readAxis(p, s.need("values"), s.weights())
	case r.Searching():
		r.readRange(s, n)
	case s.kind == "int_uniform", s.kind == "q_uniform":
		r.listRange(s, n)
	default:
		p.At.Refuse("%s is %s, whose values a grid cannot list: give `values`, or set method to %s", p.Name, s.kind, spelling.Or(search.Names()))
	}
}

func (s specification) readKind() string {
	switch n := s.fields["distribution"]; {
	case n != nil:
		names := slices.Sorted(maps.Keys(distributionKeys))
		kind, ok := spelling.Match(n.Word("distribution"), names)
		if !ok {
			n.Refuse("unknown distribution %s%s", n.Shown(), syntax.KeyHint(n.Text, names))
		}
		return kind
	case s.fields["value"] != nil:
		return "constant"
	case s.fields["values"] != nil:
		return "categorical"
	case s.fields["min"] == nil && s.fields["max"] == nil:
		s.At.Refuse("%s needs value, values, min and max, or a distribution", s.Name)
	case s.fields["q"] != nil:
		return "q_uniform"
	}
	_, wholeLow := s.need("min").Number(s.Name + ".min")
	_, wholeHigh := s.need("max").Number(s.Name + ".max")
	if wholeLow && wholeHigh {
		return "int_uniform"
	}
	return "uniform"
}

func (s specification) need(key string) *syntax.Node {
	if s.fields[key] == nil {
		s.At.Refuse("%s needs %s", s.Name, key)
		return s.At.Empty()
	}
	return s.fields[key]
}

func (s specification) weights() (weights []float64) {
	if s.fields["probabilities"] == nil && s.kind == "categorical" {
		return nil
	}
	n, total := s.need("probabilities"), 0.0
	for _, item := range n.Each() {
		weight, _ := item.Number("each probability")
		if weight < 0 {
			item.Refuse("a probability cannot be negative")
		}
		weights, total = append(weights, weight), total+weight
	}
	if values := len(s.need("values").Items); len(weights) != values {
		n.Refuse("%s has %d values and %d probabilities", s.Name, values, len(weights))
	}
	if math.Abs(total-1) > 0.02 {
		n.Refuse("the probabilities of %s add up to %.4g, not 1", s.Name, total)
	}
	return weights
}

func (s specification) bounds() (low, high float64) {
	if s.kind == "int_uniform" {
		low = float64(s.need("min").Integer(s.Name+".min", -1<<52, 1<<52))
		high = float64(s.need("max").Integer(s.Name+".max", -1<<52, 1<<52))
	} else {
		low, _ = s.need("min").Number(s.Name + ".min")
		high, _ = s.need("max").Number(s.Name + ".max")
	}
	if low > high {
		s.need("min").Refuse("the min of %s, %g, is above its max, %g", s.Name, low, high)
	}
	if low <= 0 && strings.HasSuffix(s.kind, "_values") {
		s.need("min").Refuse("%s is %s, so its min must be above 0", s.Name, s.kind)
	}
	return low, high
}

// positive reads a key that is 1 by default.
func (s specification) positive(key string) (x float64, whole bool) {
	n := s.fields[key]
	if n == nil {
		return 1, true
	}
	if x, whole = n.Number(s.Name + "." + key); x <= 0 {
		n.Refuse("%s.%s must be above 0, not %s", s.Name, key, n.Text)
		return 1, true
	}
	return x, whole
}

func (s specification) numbers() (numbers search.Number) {
	switch strings.TrimPrefix(s.kind, "q_") {
	case "int_uniform":
		return search.Integers(s.bounds())
	case "uniform":
		numbers = search.Uniform(s.bounds())
	case "log_uniform":
		numbers = search.Uniform(s.bounds()).Exp()
	case "inv_log_uniform":
		low, high := s.bounds()
		numbers = search.Uniform(-high, -low).Exp()
	case "log_uniform_values", "inv_log_uniform_values": // x is log-uniform just when 1/x is
		numbers = search.LogUniform(s.bounds())
	case "beta":
		a, _ := s.positive("a")
		b, _ := s.positive("b")
		numbers = search.Beta(a, b)
	default:
		mu := 0.0
		if n := s.fields["mu"]; n != nil {
			mu, _ = n.Number(s.Name + ".mu")
		}
		sigma, _ := s.positive("sigma")
		if numbers = search.Normal(mu, sigma); strings.HasSuffix(s.kind, "log_normal") {
			numbers = numbers.Exp()
		}
	}
	if strings.HasPrefix(s.kind, "q_") {
		return numbers.Rounded(s.positive("q"))
	}
	return numbers
}

// readRange reads what a search draws numbers from.
func (r *reader) readRange(s specification, n *syntax.Node) {
	numbers := s.numbers()
	if s.kind == "q_uniform" {
		numbers = r.steps(s, numbers)
	}
	if n.Failed() {
		return
	}
	low, high := numbers.Bounds()
	if low > high {
		s.At.Refuse("no multiple of q lies between the min and the max of %s", s.Name)
	}
	exponents := strings.HasSuffix(s.kind, "log_uniform")
	if !numbers.Representable() && exponents {
		s.At.Refuse("the values of %s are too large: min and max of %s are exponents of e; for the values themselves, use %[2]s_values", s.Name, s.kind)
	} else if !numbers.Representable() {
		s.At.Refuse("the values of %s are too large", s.Name)
	}
	if exponents {
		if least, greatest := s.bounds(); least > 0 && greatest <= 1 {
			r.Notice(s.At, "%s is drawn from %.4g to %.4g, since min and max of %s are exponents of e; for the values themselves, use %[4]s_values",
				s.Name, low, high, s.kind)
		}
	}
	if s.kind == "int_uniform" && s.fields["distribution"] == nil && low == 0 && high == 1 {
		r.Notice(s.At, "%s is 0 or 1, since both bounds are integers; for the values between, write max: 1.0", s.Name)
	}
	// A tail that the workload does not take is drawn again; a bound that it does not take is a mistake.
	probes := []float64{0.5, 0.47, 0.53}
	if !math.IsInf(high, 1) {
		probes = append(probes, 1e-9, 1-1e-9, 0.31, 0.73)
	}
	for _, u := range probes {
		r.Setup.Check(s.Parameter, numbers.At(u), n)
	}
	s.Distribution = numbers
}

// endsOnMax reports whether steps of q lead from min to max. Then those steps are the values, in a grid and a search alike.
// Other ranges, and those that 0.2.0 stored, follow W&B: a grid starts at min and leaves out max, and a search draws multiples of q.
func (r *reader) endsOnMax(s specification) bool {
	low, high := s.bounds()
	step, _ := s.positive("q")
	count, first := search.Tidy((high-low)/step), search.Tidy(low/step)
	if count != math.Trunc(count) && first != math.Trunc(first) {
		r.Notice(s.At, "steps of q do not lead from the min of %s to its max, so as in W&B a grid takes %g, %g, … and a search the multiples of %g; "+
			"with max: %g both take the first", s.Name, low, search.Tidy(low+step), step, search.Tidy(low+math.Floor(count)*step))
	}
	return count == math.Trunc(count) && r.Source.Old == nil
}

// steps is what a search draws for q_uniform, given the multiples of q.
func (r *reader) steps(s specification, multiples search.Number) search.Number {
	low, high := s.bounds()
	step, whole := s.positive("q")
	if first, _ := multiples.Bounds(); !r.endsOnMax(s) || first == low {
		return multiples
	}
	return search.Steps(low, high, step, whole && low == math.Trunc(low))
}

// listRange writes a range out for a grid.
func (r *reader) listRange(s specification, n *syntax.Node) {
	low, high := s.bounds()
	step, whole := s.positive("q")
	count := math.Ceil(search.Tidy((high - low) / step))
	if s.kind == "int_uniform" || r.endsOnMax(s) {
		count++
	}
	if count == 0 {
		s.At.Refuse("%s is an empty axis: in a grid, q_uniform leaves out max", s.Name)
	}
	if r.countListed(s.Parameter, count); n.Failed() {
		return
	}
	for i := range int(count) {
		var value any = search.Add(low, float64(i)*step)
		if r.Source.Old != nil { // its trials' ids rest on this rounding
			value = search.Tidy(low + float64(i)*step)
		}
		if x := value.(float64); whole && low == math.Trunc(low) && math.Abs(x) < 1<<62 {
			value = int64(x)
		}
		s.Values = append(s.Values, r.Setup.Check(s.Parameter, value, n))
	}
}

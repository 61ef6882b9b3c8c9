// Package search chooses the points of a search, and the trials to stop early.
//
// Every method works in the unit cube, where each parameter's distribution is uniform,
// so a method needs to know no distribution, and a distribution no method.
package search

import (
	"fmt"
	"math"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"ablate/sweeps/literal"
)

// Choice is a distribution over listed values.
type Choice struct {
	values []any
	edges  []float64 // value i has edges[i]..edges[i+1]
	index  map[string]int
}

// NewChoice weighs values equally if weights is nil. Weights need not add up to 1.
func NewChoice(values []any, weights []float64) *Choice {
	c := &Choice{values: values, edges: make([]float64, len(values)+1), index: make(map[string]int, len(values))}
	for i, value := range values {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		c.edges[i+1] = c.edges[i] + weight
		c.index[literal.Key(value)] = i
	}
	for i := range c.edges {
		c.edges[i] /= c.edges[len(values)]
	}
	return c
}

func (c *Choice) category(u float64) int {
	return sort.Search(len(c.values)-1, func(i int) bool { return c.edges[i+1] > u })
}

func (c *Choice) At(u float64) any { return c.values[c.category(u)] }

func (c *Choice) Locate(value any) (float64, bool) {
	i, ok := c.index[literal.Key(value)]
	return (c.edges[i] + c.edges[i+1]) / 2, ok && c.edges[i+1] > c.edges[i]
}

// Number is a distribution over numbers.
type Number struct {
	quantile, cdf func(float64) float64
	low, high     float64 // of the values; they may be infinite
	step, origin  float64 // values are a multiple of step from origin, unless step is 0
	integer       bool
	closed        bool // low and high are among the values
}

// Uniform is uniform from low to high.
func Uniform(low, high float64) Number {
	return Number{
		quantile: func(u float64) float64 { return low*(1-u) + high*u },
		cdf:      func(x float64) float64 { return (x - low) / (high - low) },
		low:      low, high: high, closed: true,
	}
}

// Integers is uniform over the integers from low to high, both included.
func Integers(low, high float64) Number {
	n := Uniform(low-0.5, high+0.5)
	n.low, n.high = low, high
	return n.Rounded(1, true)
}

// Steps is uniform over low, low + step and so on, up to high, which is one of them.
func Steps(low, high, step float64, integer bool) Number {
	n := Uniform(low-step/2, high+step/2)
	n.low, n.high, n.step, n.origin, n.integer = low, high, step, low, integer
	return n
}

// LogUniform has a uniform logarithm, and values from low to high.
func LogUniform(low, high float64) Number {
	n := Uniform(math.Log(low), math.Log(high)).Exp()
	n.low, n.high = low, high
	return n
}

// Normal is the normal distribution.
func Normal(mu, sigma float64) Number {
	normal := distuv.Normal{Mu: mu, Sigma: sigma}
	return Number{quantile: normal.Quantile, cdf: normal.CDF, low: math.Inf(-1), high: math.Inf(1)}
}

// Beta is the beta distribution.
func Beta(a, b float64) Number {
	beta := distuv.Beta{Alpha: a, Beta: b}
	return Number{quantile: beta.Quantile, cdf: beta.CDF, high: 1}
}

// Exp is the distribution of e to the power of n.
func (n Number) Exp() Number {
	return Number{
		quantile: func(u float64) float64 { return math.Exp(n.quantile(u)) },
		cdf:      func(x float64) float64 { return n.cdf(math.Log(max(x, 0))) },
		low:      math.Exp(n.low), high: math.Exp(n.high), closed: n.closed,
	}
}

// Rounded rounds n to the nearest multiple of step that lies within its bounds.
// If none does, the result's Bounds are in the wrong order.
func (n Number) Rounded(step float64, integer bool) Number {
	n.step, n.integer = step, integer
	n.low = Tidy(math.Ceil(Tidy(n.low/step)) * step)
	n.high = Tidy(math.Floor(Tidy(n.high/step)) * step)
	return n
}

// Tidy removes the rounding error of decimal arithmetic, so that 3 × 0.1 is 0.3.
func Tidy(x float64) float64 {
	if x == 0 {
		return 0 // not -0
	}
	if x != math.Trunc(x) {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 14, 64), 64)
	}
	return x
}

// Add is the tidy sum. Where the two cancel, it has no digits that are below their own, so that −0.3 + 3 × 0.1 is 0.
func Add(a, b float64) float64 {
	sum := a + b
	if a*b < 0 {
		decimals := 13 - int(math.Floor(math.Log10(math.Abs(a))))
		sum, _ = strconv.ParseFloat(strconv.FormatFloat(sum, 'f', max(decimals, 0), 64), 64)
	}
	return Tidy(sum)
}

// Bounds are the least and the greatest value. They may be infinite.
func (n Number) Bounds() (low, high float64) { return n.low, n.high }

// edge keeps draws off the ends of the unit interval, where a normal distribution is infinite.
const edge = 1e-12

func (n Number) At(u float64) any {
	x := n.quantile(min(max(u, edge), 1-edge))
	switch {
	case n.closed && u <= edge:
		x = n.low
	case n.closed && u >= 1-edge:
		x = n.high
	case n.step > 0:
		x = n.round(x)
	}
	return n.typed(min(max(x, n.low), n.high))
}

func (n Number) round(x float64) float64 {
	return Add(n.origin, math.Round((x-n.origin)/n.step)*n.step)
}

// typed gives a number as an integer if the distribution's values are integers, and else as a float.
func (n Number) typed(value any) any {
	x, _ := literal.Number(value)
	if n.integer {
		return int64(x)
	}
	return x
}

func (n Number) Locate(value any) (float64, bool) {
	x, ok := literal.Number(value)
	if !ok || x < n.low || x > n.high || n.step > 0 && x != n.round(x) {
		return 0, false
	}
	if n.low == n.high {
		return 0.5, true
	}
	within := func(x float64) float64 { return min(max(n.cdf(x), 0), 1) }
	return (within(x-n.step/2) + within(x+n.step/2)) / 2, true
}

// Representable is false if some draws would overflow.
func (n Number) Representable() bool {
	limit := math.MaxFloat64
	if n.integer {
		limit = 1 << 62
	}
	return math.Abs(n.quantile(edge)) < limit && math.Abs(n.quantile(1-edge)) < limit &&
		(n.step == 0 || !math.IsInf(n.quantile(1-edge)/n.step, 0) && !math.IsInf(n.quantile(edge)/n.step, 0))
}

// String tells this distribution from others.
func (n Number) String() string {
	return fmt.Sprintf("%.9g %v", []float64{n.low, n.high, n.step, n.quantile(0.2), n.quantile(0.7)}, n.integer)
}

// String tells this distribution from others.
func (c *Choice) String() string { return fmt.Sprintf("%s %.9g", literal.Key(c.values), c.edges) }

package table

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"

	"ablate/results"
	"ablate/results/stats"
)

// Style is how the numbers of one metric are shown, so that their points line up.
type Style struct {
	Decimals   int
	Scientific bool
	Flexible   bool // a value that would round to zero gets an exponent
	Whole      bool // the values are counts, so only their means need decimals
	Percent    bool // values are shown times 100
}

// StyleOf gives a metric's typical value the number of significant digits: four, if digits is 0.
func StyleOf(s *results.Set, metric string, digits int) Style {
	if decimals, ok := s.Conventions.Decimals[path.Base(metric)]; ok && digits == 0 {
		return Style{Decimals: decimals}
	}
	var sizes []float64
	whole := true
	for _, t := range s.Trials {
		if value := t.Metrics[metric]; value != 0 && stats.Finite(value) {
			sizes, whole = append(sizes, math.Abs(value)), whole && value == math.Trunc(value)
		}
	}
	if len(sizes) == 0 {
		return Style{Flexible: true}
	}
	slices.Sort(sizes)
	exponent := int(math.Floor(math.Log10(sizes[len(sizes)/2])))
	switch {
	case whole && digits == 0 && exponent < 9:
		return Style{Decimals: 2, Whole: true}
	case exponent < -2 || exponent > 6:
		return Style{Decimals: cmp.Or(digits, 3) - 1, Scientific: true}
	}
	return Style{Decimals: max(0, cmp.Or(digits, 4)-1-exponent), Flexible: true}
}

// inPercent has one decimal, or as many as the digits that were asked for need.
func (st Style) inPercent(digits int) Style {
	if digits == 0 || st.Scientific {
		return Style{Decimals: max(1, digits-1), Percent: true}
	}
	return Style{Decimals: max(0, st.Decimals-2), Percent: true}
}

// Value shows a measurement.
func (st Style) Value(v float64) string {
	if st.Flexible && v != 0 && math.Abs(v) < 5*math.Pow10(-st.Decimals) {
		return strconv.FormatFloat(v, 'e', 1, 64)
	}
	return st.spread(v)
}

// spread shows a deviation or a difference, which only matters to the precision of the values.
func (st Style) spread(v float64) string {
	if st.Percent {
		v *= 100
	}
	if st.Scientific || math.Abs(v) >= 1e9 {
		return strconv.FormatFloat(v, 'e', st.Decimals, 64)
	}
	if math.Abs(v) < math.Pow10(-st.Decimals)/2 {
		v = 0 // not -0.00
	}
	if st.Whole && v == math.Trunc(v) {
		st.Decimals = 0
	}
	return strconv.FormatFloat(v, 'f', st.Decimals, 64)
}

// Signed shows a difference.
func (st Style) Signed(v float64) string {
	if v > 0 && stats.Finite(v) && st.spread(v) != st.spread(0) {
		return "+" + st.spread(v)
	}
	return st.spread(v)
}

// Interval shows a confidence interval. It is empty without one.
func (st Style) Interval(d stats.Difference) string {
	if math.IsNaN(d.Low) {
		return ""
	}
	return "[" + st.Signed(d.Low) + ", " + st.Signed(d.High) + "]"
}

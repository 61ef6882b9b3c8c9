package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ablate/sweeps"
	"ablate/sweeps/search/gp"
)

// Influence is what a parameter does to a metric, over the whole space that is searched.
type Influence struct {
	Name   string
	Share  float64 // of the variance, by itself and with others (Sobol's total index), scaled so that all add up to 1
	Values []any   // some of the parameter's, in order
	Means  []float64
}

// Explanation is what a model of a search's outcomes says of its parameters.
type Explanation struct {
	Trials, Needed int         // with fewer than Needed, no model is fitted
	Explained      float64     // the share of the variance that it predicts, leaving one out
	Influences     []Influence // the largest first
	Capped         int         // the trials that diverged or are far worse than the rest, which count as Cap
	Cap            float64
}

// Explain fits a Gaussian process to the outcomes of the sweep's metric.
func Explain(s *sweeps.Sweep, outcomes []sweeps.Outcome) Explanation {
	const mostFitted = 400
	d, rng := newDrawer(s), stream(0, 0)
	all, known := newAxes(d.searched), d.observations(outcomes)
	e := Explanation{Trials: len(known), Needed: max(20, 2*len(all)+10)}
	if e.Trials < e.Needed {
		return e
	}
	// A search's first trials cover its space best, so half of those fitted are these.
	late := known[min(len(known), mostFitted/2):]
	rng.Shuffle(len(late), func(i, j int) { late[i], late[j] = late[j], late[i] })
	known = known[:min(len(known), mostFitted)]
	points, losses := make([][]float64, len(known)), lossesOf(known, 0)
	for i, o := range known {
		points[i] = all.place(o.Point)
	}
	// bayes crowds its trials around the best, and beside those the rest of the space would look like outliers.
	// So what is usual is also judged by the trials nearest to points that cover the space.
	background, usual := newSobol(len(all), 0), make([]float64, 256)
	for n := range usual {
		place, distances := all.place(d.mask(background.Propose(n, nil))), make([]float64, len(points))
		for i, point := range points {
			distances[i] = floats.Distance(place, point, 2)
		}
		usual[n] = losses[floats.MinIdx(distances)]
	}
	most := max(fence(losses), fence(usual))
	e.Cap, e.Capped = s.Metric.Loss(most), floats.Count(func(loss float64) bool { return loss > most }, losses)
	if losses = capped(losses, most); slices.Min(losses) == slices.Max(losses) {
		return e
	}
	mean, deviation := stat.PopMeanStdDev(losses, nil)
	model := gp.Fit(points, scaled(losses), all.nominal(), mostFitted/2)
	errors := model.Errors()
	e.Explained = 1 - floats.Dot(errors, errors)/float64(len(errors))
	predict := func(point []float64) float64 {
		return s.Metric.Loss(mean + deviation*model.Mean(all.place(d.mask(point))))
	}
	total := 0.0
	for i, dim := range d.dimensions {
		influence := influenceOf(i, all[i], background, max(16, min(256, 4096/len(all))), d.mask, predict)
		if influence.Name = strings.Replace(dim.name, "=row ", " in row ", 1); dim.name == rowDimension {
			influence.Name = "row"
			for j, row := range influence.Values {
				influence.Values[j] = cmp.Or(s.Rows[row.(int64)].Label, fmt.Sprint(row.(int64)+1))
			}
		}
		e.Influences, total = append(e.Influences, influence), total+influence.Share
	}
	for i := range e.Influences {
		e.Influences[i].Share /= cmp.Or(total, 1)
	}
	slices.SortStableFunc(e.Influences, func(a, b Influence) int { return cmp.Compare(b.Share, a.Share) })
	return e
}

// influenceOf moves each of some points along one axis. Its Share is the mean variance of the predictions on those lines.
func influenceOf(i int, a axis, background *sobol, lines int, mask func([]float64) []float64, predict func([]float64) float64) (influence Influence) {
	const steps, shownSteps = 15, 5
	stops, shown := a.levels, 1
	if stops == nil {
		for step := range steps {
			stops = append(stops, a.snap((float64(step)+0.5)/steps))
		}
		if stops = slices.Compact(stops); len(stops) > 2*shownSteps {
			shown = steps / shownSteps
		}
	}
	sums, line, applies := make([]float64, len(stops)), make([]float64, len(stops)), 0.0
	for n := range lines {
		point := background.Propose(n, nil)
		if math.IsNaN(mask(point)[i]) {
			continue
		}
		for j, u := range stops {
			point[i] = u
			line[j] = predict(point)
		}
		floats.Add(sums, line)
		influence.Share, applies = influence.Share+stat.PopVariance(line, nil)/float64(lines), applies+1
	}
	for j := shown / 2; j < len(stops) && applies > 0; j += shown {
		influence.Values, influence.Means = append(influence.Values, a.At(stops[j])), append(influence.Means, sums[j]/applies)
	}
	return influence
}

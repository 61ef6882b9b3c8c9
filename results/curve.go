package results

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"ablate/results/stats"
	"ablate/results/store"
	"ablate/sweeps"
)

// Points reads all that a trial reported of each metric.
func (s *Set) Points(ctx context.Context, t *Trial, metrics ...string) ([]store.Curve, error) {
	curves, err := s.DB.Curves(ctx, t.Key, metrics, math.MinInt64, t.EndStep)
	if err != nil {
		return nil, err
	}
	for i, page := range curves {
		for len(page) == store.CurvePage && page[len(page)-1].Step < t.EndStep {
			next, err := s.DB.Curves(ctx, t.Key, metrics[i:i+1], page[len(page)-1].Step+1, t.EndStep)
			if err != nil {
				return nil, err
			}
			page, curves[i] = next[0], append(curves[i], next[0]...)
		}
	}
	return curves, nil
}

// Curve is a metric over the steps: the mean over seeds, in a band of one standard
// deviation either way. Where one trial stands alone the band has no width.
type Curve struct {
	X         []float64
	Mean      []float64 // may hold values that are not finite
	Low, High []float64
}

// Curve reads a group's curve over its counted trials, and averages neighbouring
// steps until there are at most limit. While some trials are running, and none is done,
// later steps cover those that have got so far.
func (s *Set) Curve(ctx context.Context, g *Group, metric string, limit int) (Curve, error) {
	return s.CurveBetween(ctx, g, metric, limit, math.MinInt64, math.MaxInt64)
}

// CurveBetween is Curve for the steps from first to last.
func (s *Set) CurveBetween(ctx context.Context, g *Group, metric string, limit int, first, last int64) (Curve, error) {
	var runs [][]sweeps.Point
	for _, t := range g.Counted {
		points, err := s.Points(ctx, t, metric)
		if err != nil {
			return Curve{}, err
		}
		runs = append(runs, slices.DeleteFunc(points[0], func(p sweeps.Point) bool { return p.Step < first || p.Step > last }))
	}
	return summarise(runs, limit), nil
}

func summarise(runs [][]sweeps.Point, limit int) Curve {
	found := map[int64]bool{}
	for _, run := range runs {
		for _, p := range run {
			found[p.Step] = true
		}
	}
	steps := slices.Sorted(maps.Keys(found))
	var c Curve
	if len(steps) == 0 {
		return c
	}
	for window := range slices.Chunk(steps, (len(steps)+limit-1)/limit) {
		last := window[len(window)-1]
		var values []float64
		for i, run := range runs {
			n, sum := 0, 0.0
			for ; n < len(run) && run[n].Step <= last; n++ {
				sum += run[n].Value
			}
			if runs[i] = run[n:]; n > 0 {
				values = append(values, sum/float64(n))
			}
		}
		c.Append((float64(window[0])+float64(last))/2, values)
	}
	return c
}

// Append adds a point from each seed's value there.
func (c *Curve) Append(x float64, values []float64) {
	sample := stats.Describe(values)
	if math.IsNaN(sample.SD) {
		sample.SD = 0
	}
	c.X, c.Mean = append(c.X, x), append(c.Mean, sample.Mean)
	c.Low, c.High = append(c.Low, sample.Mean-sample.SD), append(c.High, sample.Mean+sample.SD)
}

// MetricPoint is a point, and its metric's place in a list.
type MetricPoint struct {
	Metric int
	sweeps.Point
}

// AllPoints gives use each trial in turn with its points, in the order of steps and then of metrics, until
// use returns false. It reads a few trials ahead on other cores, and holds no lock while use is slow.
func (s *Set) AllPoints(ctx context.Context, metrics []string, use func(*Trial, []MetricPoint) bool) error {
	ctx, stop := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()

	type answer struct {
		points []MetricPoint
		err    error
	}
	var ahead []chan answer
	for i, t := range s.Trials {
		for len(ahead) < min(store.Readers, len(s.Trials)-i) {
			next, answered := s.Trials[i+len(ahead)], make(chan answer, 1)
			ahead = append(ahead, answered)
			readers.Go(func() {
				points, err := s.pointsOf(ctx, next, metrics)
				answered <- answer{points, err}
			})
		}
		a := <-ahead[0]
		if ahead = ahead[1:]; a.err != nil || !use(t, a.points) {
			return a.err
		}
	}
	return nil
}

func (s *Set) pointsOf(ctx context.Context, t *Trial, metrics []string) (points []MetricPoint, err error) {
	reported := slices.DeleteFunc(slices.Clone(metrics), func(name string) bool { _, ok := t.Metrics[name]; return !ok })
	curves, err := s.Points(ctx, t, reported...)
	for i, curve := range curves {
		metric := slices.Index(metrics, reported[i])
		for _, p := range curve {
			points = append(points, MetricPoint{metric, p})
		}
	}
	slices.SortFunc(points, func(a, b MetricPoint) int { return cmp.Or(cmp.Compare(a.Step, b.Step), a.Metric-b.Metric) })
	return points, err
}

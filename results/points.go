package results

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"ablate/results/store"
	"ablate/sweeps"
)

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

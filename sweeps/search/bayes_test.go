package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"ablate/sweeps"
)

func cube(dimensions int) []sweeps.Distribution {
	return slices.Repeat([]sweeps.Distribution{Uniform(0, 1)}, dimensions)
}

// pursue extends a history by bayes, with so many trials running at once, and gives the new points.
func pursue(space Space, seed uint64, history []Observation, trials, atOnce int, observe func([]float64) Observation) []Observation {
	method, first := newBayes(space, seed), len(history)
	for n := first; n < first+trials+atOnce; n++ {
		if i := n - atOnce; i >= first {
			point := history[i].Point
			history[i] = observe(point)
			history[i].Point = point
		}
		if n < first+trials {
			history = append(history, Observation{Point: method.Propose(n, history), Pending: true})
		}
	}
	return history[first:]
}

func inBowl(point []float64) Observation { return Observation{Loss: bowl(point)} }

func least(history []Observation) float64 { return slices.Min(lossesOf(history, 0)) }

func count(history []Observation, holds func(Observation) bool) int {
	return len(history) - len(slices.DeleteFunc(slices.Clone(history), holds))
}

func TestBayesKnowsThatNumbersAreOrdered(t *testing.T) {
	var values []any
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(200) {
		values = append(values, int64(i))
	}
	list := NewChoice(values, nil)
	observe := func(point []float64) Observation {
		return Observation{Loss: math.Abs(float64(list.At(point[0]).(int64)-70)) + math.Abs(float64(list.At(point[1]).(int64)-130))}
	}
	space := Space{Distributions: []sweeps.Distribution{list, list}}
	if got := least(pursue(space, 1, nil, 30, 1, observe)); got > 4 {
		t.Errorf("the best of 30 trials is %g steps off", got)
	}
	var long []Observation
	for n := range 300 {
		point := random{2, 1}.Propose(n, nil)
		long = append(long, Observation{Point: point, Loss: observe(point).Loss})
	}
	if got := least(pursue(space, 1, long, 60, 1, observe)); got > 3 {
		t.Errorf("after a long history, the best is %g steps off", got)
	}
}

func TestBayesLosesLittleWithSixteenAtOnce(t *testing.T) {
	history := pursue(Space{Distributions: cube(4)}, 1, nil, 80, 16, inBowl)
	if got := least(history); got > 0.002 { // 80 random points get to about 0.04
		t.Errorf("the best loss is %g", got)
	}
}

func TestBayesLearnsFromStoppedTrials(t *testing.T) {
	history := pursue(Space{Distributions: cube(2)}, 1, nil, 50, 1, func(point []float64) Observation {
		return Observation{Loss: bowl(point), Stopped: bowl(point) > 0.1}
	})
	if stopped := count(history[20:], func(o Observation) bool { return o.Stopped }); stopped > 8 {
		t.Errorf("%d of the last 30 were stopped", stopped)
	}
}

func TestBayesLearnsFromAnEarlierSweepOnAnotherScale(t *testing.T) {
	earlier := explore("sobol", cube(5), 3, 60, func(point []float64) float64 { return 100 + 7*bowl(point) })
	best := (least(earlier) - 100) / 7
	for i := range earlier {
		earlier[i].Earlier = true
	}
	if got := least(pursue(Space{Distributions: cube(5)}, 1, earlier, 5, 1, inBowl)); got > best/2 {
		t.Errorf("five trials reached %g, and the earlier sweep %g", got, best)
	}
}

func TestBayesKeepsToAConstraint(t *testing.T) {
	space := Space{Distributions: cube(3), Constraints: 1}
	history := pursue(space, 1, nil, 45, 1, func(point []float64) Observation {
		return Observation{Loss: bowl(point), Others: []float64{0.8 - point[0]}}
	})
	if got := least(slices.DeleteFunc(history, func(o Observation) bool { return !space.feasible(o) })); got > 0.28 {
		t.Errorf("the best loss within the constraint is %g, and 0.25 is possible", got)
	}
}

func TestBayesSpreadsAlongTheFront(t *testing.T) {
	observe := func(point []float64) Observation {
		return Observation{Loss: point[0] + bowl(point[1:]), Others: []float64{1 - point[0] + bowl(point[1:])}}
	}
	space, fifths := Space{Distributions: cube(3), Objectives: 1}, map[int]bool{}
	history := pursue(space, 1, nil, 40, 1, observe)
	for _, o := range history {
		if bowl(o.Point[1:]) < 0.01 {
			fifths[int(5*o.Point[0])] = true
		}
	}
	if len(fifths) < 5 {
		t.Errorf("the front is reached only in the fifths %v", fifths)
	}
	late := pursue(space, 1, slices.Repeat(history, 7), 40, 1, observe)
	if near := count(late, func(o Observation) bool { return bowl(o.Point[1:]) < 0.02 }); near < 20 {
		t.Errorf("after a long history, %d of 40 are near the front", near)
	}
}

func TestTheBoxesOfARegionAreWhatNoPointDominates(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for objectives := 1; objectives <= 4; objectives++ {
		var reached [][]float64
		for n := range 12 {
			reached = append(reached, random{objectives, 1}.Propose(n, nil))
		}
		r := newRegion(reached, [][]float64{slices.Repeat([]float64{2}, objectives)})
		const draws = 50_000
		open := 0.0
		for range draws {
			z := make([]float64, objectives)
			for i := range z {
				z[i] = 2 * rng.Float64()
			}
			if !slices.ContainsFunc(reached, func(p []float64) bool { return Dominates(p, z) }) {
				open++
			}
		}
		got := r.expected(func(int) (float64, float64) { return 0, 1e-9 }) / math.Pow(2, float64(objectives))
		if math.Abs(got-open/draws) > 0.01 {
			t.Errorf("with %d objectives the origin would add %g, want %g", objectives, got, open/draws)
		}
	}
}

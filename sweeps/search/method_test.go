package search

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"ablate/sweeps"
)

var mixedSpace = []sweeps.Distribution{
	Uniform(0, 1), LogUniform(1e-5, 1), Integers(1, 8), NewChoice([]any{"a", "b", "c"}, []float64{0.5, 0, 0.5}),
}

func explore(name string, space []sweeps.Distribution, seed uint64, trials int, loss func([]float64) float64) (history []Observation) {
	method, _ := New(name, Space{Distributions: space}, seed)
	for n := range trials {
		point := method.Propose(n, history)
		history = append(history, Observation{Point: point, Loss: loss(point)})
	}
	return history
}

func bowl(point []float64) (loss float64) {
	for _, u := range point {
		loss += (u - 0.3) * (u - 0.3)
	}
	return loss
}

// TestContract is what every method must do.
func TestContract(t *testing.T) {
	for _, name := range Names() {
		history := explore(name, mixedSpace, 7, 60, bowl)
		t.Run(name+" stays in the cube and does not repeat itself", func(t *testing.T) {
			seen := map[string]bool{}
			for _, o := range history {
				if len(o.Point) != len(mixedSpace) || !(slices.Min(o.Point) >= 0 && slices.Max(o.Point) < 1) || seen[fmt.Sprint(o.Point)] {
					t.Fatalf("proposed %v", o.Point)
				}
				if seen[fmt.Sprint(o.Point)] = true; mixedSpace[3].At(o.Point[3]) == "b" {
					t.Fatal("proposed a value of probability 0")
				}
			}
		})
		t.Run(name+" keeps no state", func(t *testing.T) {
			for _, n := range []int{59, 0, 9, 10, 33} {
				fresh, _ := New(name, Space{Distributions: mixedSpace}, 7)
				if got := fresh.Propose(n, history[:n]); !slices.Equal(got, history[n].Point) {
					t.Errorf("point %d is %v after a restart, and was %v", n, got, history[n].Point)
				}
			}
		})
		t.Run(name+" follows its seed", func(t *testing.T) {
			for _, o := range explore(name, mixedSpace, 8, 60, bowl) {
				if slices.ContainsFunc(history, func(earlier Observation) bool { return slices.Equal(earlier.Point, o.Point) }) {
					t.Fatalf("two seeds share %v", o.Point)
				}
			}
		})
		t.Run(name+" takes any history", func(t *testing.T) {
			for _, odd := range []Observation{{Pending: true}, {Loss: math.Inf(1)}, {Stopped: true}, {}, {Loss: -1e308}} {
				method, _ := New(name, Space{Distributions: mixedSpace}, 1)
				odd.Point = []float64{0, 1, 0.5, 0.75}
				point := method.Propose(500, slices.Repeat([]Observation{odd}, 500))
				if !(slices.Min(point) >= 0 && slices.Max(point) < 1) {
					t.Errorf("after %+v it proposed %v", odd, point)
				}
			}
		})
		t.Run(name+" takes a space with nothing to choose", func(t *testing.T) {
			if last := explore(name, nil, 1, 20, bowl)[19]; len(last.Point) != 0 {
				t.Errorf("proposed %v", last.Point)
			}
		})
		t.Run(name+" starts without bias", func(t *testing.T) {
			var quarters [4]int
			for seed := range uint64(400) {
				quarters[int(4*explore(name, mixedSpace, seed, 3, bowl)[seed%3].Point[seed%2])]++
			}
			if slices.Min(quarters[:]) < 70 {
				t.Errorf("points by quarter: %v", quarters)
			}
		})
	}
}

func TestSobolPutsOnePointInEachStratum(t *testing.T) {
	space := slices.Repeat([]sweeps.Distribution{Uniform(0, 1)}, 30)
	history := explore("sobol", space, 3, 64, bowl)
	for d := range space {
		strata := map[int]bool{}
		for _, o := range history {
			strata[int(64*o.Point[d])] = true
		}
		if len(strata) != 64 {
			t.Errorf("64 points fill %d of 64 strata in dimension %d", len(strata), d)
		}
	}
}

func TestBayesBeatsRandom(t *testing.T) {
	space := slices.Repeat([]sweeps.Distribution{Uniform(0, 1)}, 4)
	regret := func(name string) (total float64) {
		for seed := range uint64(10) {
			total += slices.MinFunc(explore(name, space, seed, 80, bowl), func(a, b Observation) int {
				return int(math.Copysign(1, a.Loss-b.Loss))
			}).Loss
		}
		return total
	}
	if bayes, random := regret("bayes"), regret("random"); bayes > random/10 {
		t.Errorf("regret %g, against %g at random", bayes, random)
	}
}

func TestBayesAvoidsFailures(t *testing.T) {
	history := explore("bayes", mixedSpace, 1, 100, func(point []float64) float64 {
		if point[1] > 0.4 {
			return math.Inf(1)
		}
		return bowl(point[:1])
	})
	if failed := 50 - len(slices.DeleteFunc(history[50:], func(o Observation) bool { return o.Point[1] > 0.4 })); failed > 10 {
		t.Errorf("%d of the last 50 points failed", failed)
	}
}

func TestRungs(t *testing.T) {
	for _, c := range []struct{ got, want []int }{
		{RungsFrom(3, 3)[:4], []int{3, 9, 27, 81}},
		{RungsFrom(1, 1.5)[:4], []int{1, 2, 3, 5}},
		{RungsBelow(27, 3, 2), []int{3, 9}},
		{RungsBelow(5, 2, 9), []int{1, 2}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func BenchmarkBayes(b *testing.B) {
	space := slices.Repeat([]sweeps.Distribution{Uniform(0, 1)}, 10)
	for _, trials := range []int{100, 200, 5000} {
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			history := explore("random", space, 1, trials, bowl)
			method, _ := New("bayes", Space{Distributions: space}, 1)
			for b.Loop() {
				method.Propose(trials, history)
			}
		})
	}
}

package results

import (
	"math/rand/v2"
	"slices"
	"testing"

	"ablate/results/store"
	"ablate/sweeps"
)

func TestTheFrontIsWhatNothingBeats(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	s := &Set{directions: map[string]Direction{"x": Higher, "y": Lower}}
	s.About.Constraints = []sweeps.Constraint{{Metric: "z", Operator: "<", Bound: 4}}
	for range 200 {
		var all []*Group
		for range 1 + random.IntN(12) {
			values := map[string]float64{"x": float64(random.IntN(5)), "y": float64(random.IntN(5)), "z": float64(random.IntN(5))}
			all = append(all, &Group{Counted: []*Trial{{Result: store.Result{Metrics: values}}}, Provisional: random.IntN(5) == 0})
		}
		front := s.Front(all, []string{"x", "y"})
		competes := func(g *Group) bool { return !g.Provisional && g.Counted[0].Metrics["z"] < 4 }
		for _, g := range all {
			own := g.Counted[0].Metrics
			beaten := slices.ContainsFunc(all, func(other *Group) bool {
				o := other.Counted[0].Metrics
				return competes(other) && o["x"] >= own["x"] && o["y"] <= own["y"] && (o["x"] != own["x"] || o["y"] != own["y"])
			})
			if slices.Contains(front, g) != (competes(g) && !beaten) {
				t.Fatalf("%v is misjudged among %d", own, len(all))
			}
		}
	}
}

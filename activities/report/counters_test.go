package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func at(step int64, name string) Report { return Report{Step: step, Metrics: []Metric{{Name: name}}} }

func TestPlace(t *testing.T) {
	for given, want := range map[string]string{ // a name and a step each
		"a1 a2 a3 a1 a2":                   "1 2 3 4 5",
		"a0 a1 a2 a0 a1":                   "0 1 2 3 4",
		"a10 a20 a30 a10 a20 a10":          "10 20 30 40 50 60",
		"a1 a2 a2 a3 a2 a4":                "1 2 2 3 2 4",
		"a100 a200 b1 a300 a400 b2":        "100 200 1 300 400 2",
		"a1 a2 a3 b1 a1 a2 a3 b2":          "1 2 3 1 4 5 6 2",
		"a1 a2 a3 b3 a1 a2 a3 b3 c3":       "1 2 3 3 4 5 6 6 6",
		"a1 a2 a1 a-1 a-1":                 "1 2 3 4 5",
		"a1 a2 a3 a4 a1 a5 a2 a1 a6":       "1 2 3 4 5 [{a 4 4 false}]5 2 1 6", // ranks that drift apart
		"a100 a200 a1 a300 a400 a2 a500":   "100 200 201 [{a 200 200 false}]300 400 2 500",
		"a1 a2 a3 a4 a5 a1 a2 a3 a4 a6 a7": "1 2 3 4 5 6 7 8 9 11 12",
	} {
		var c Counters
		var got []string
		for _, word := range strings.Fields(given) {
			var step int64
			_, _ = fmt.Sscan(word[1:], &step)
			moves := c.Place(at(step, word[:1]))
			got = append(got, strings.TrimPrefix(fmt.Sprint(moves), "[]")+fmt.Sprint(c.Step))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %v, not %s", given, got, want)
		}
	}
}

func TestPassesLoseNoPointAndResumeAnywhere(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		first, stride := random.Int64N(2), 1+random.Int64N(10)
		var reports []Report
		for epoch := range int64(5) {
			for batch := range 2 + random.Int64N(8) {
				reports = append(reports, at((first+batch)*stride, "batch"))
			}
			reports = append(reports, at(epoch+1, "epoch"))
		}
		var undisturbed, resumed Counters
		steps := map[string][]int64{}
		for _, r := range reports {
			resumed = Resume(resumed.Save(), resumed.Step)
			moves := slices.Concat(undisturbed.Place(r), resumed.Place(r))
			name := r.Metrics[0].Name
			if earlier := steps[name]; moves != nil || resumed.Step != undisturbed.Step || earlier != nil && resumed.Step <= slices.Max(earlier) {
				t.Fatalf("seed %d: %s is at %d, or resumed at %d, after %v; moves %v", seed, name, undisturbed.Step, resumed.Step, earlier, moves)
			}
			steps[name] = append(steps[name], resumed.Step)
		}
	}
}

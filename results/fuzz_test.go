package results_test

import (
	"regexp"
	"testing"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
)

// A condition is refused as bad input or picks some of the trials, and != picks those that = leaves.
func FuzzCondition(f *testing.F) {
	s := resultstest.Add(f, resultstest.Open(f), `
parameters: {embedding: [stretch, ws-replicate], lr: [1e-4, 0.01], luma: true}
seeds: [1, 2]`, func(trial *results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"val/ssim": {0.1 * float64(trial.Seed)}}}
	})
	for _, seed := range []string{"embedding = WS_Replicate,x", "lr<=0.01", "lr==1e-4", "luma=True", "state=done", "label~WS-", "trial=a", "val/ssim=nan", "=3"} {
		f.Add(seed, false)
	}
	equation := regexp.MustCompile(`^([\w/]+ *)=([^=]*)$`)
	f.Fuzz(func(t *testing.T, condition string, eachTrial bool) {
		picked, err := s.Filter([]string{condition}, eachTrial)
		if err != nil && !usage.Is(err) || len(picked) > len(s.All) {
			t.Fatalf("%d trials, %v", len(picked), err)
		}
		if parts := equation.FindStringSubmatch(condition); err == nil && parts != nil {
			others, err := s.Filter([]string{parts[1] + "!=" + parts[2]}, eachTrial)
			if err != nil || len(picked)+len(others) != len(s.All) {
				t.Errorf("of %d trials, = picks %d and != picks %d (%v)", len(s.All), len(picked), len(others), err)
			}
		}
	})
}

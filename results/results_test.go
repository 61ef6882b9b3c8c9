package results_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/sweeps"
)

func TestFilter(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), `
parameters: {embedding: [stretch, ws-replicate], lr: [1e-4, 0.01], luma: true}
seeds: [1, 2]`, func(trial *results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"val/ssim": {trial.Params["lr"].(float64)*10 + 0.1*float64(trial.Seed)}}}
	})
	for condition, want := range map[string]int{
		"embedding=stretch": 4, "embedding = WS_Replicate": 4, "embedding=stretch,ws-replicate": 8, "embedding!=stretch,ws-replicate": 0,
		"lr=0.0001": 4, "lr==1e-4": 4, "lr<0.01": 4, "lr<=0.01": 8, "lr>=0.01": 4, "luma=True": 8, "seed=2": 4, "state=Done": 8,
		"label~WS-": 4, "trial=" + s.Trials[3].ShortID(): 1, "embedding>1": 0,
		"val/ssim>0.22": 4, // the mean of 0.2 and 0.3 keeps both seeds
	} {
		if got, err := s.Filter([]string{condition}, false); err != nil || len(got) != want {
			t.Errorf("%s: %d trials, %v; want %d", condition, len(got), err, want)
		}
	}
	if got, _ := s.Filter([]string{"val/ssim>0.22"}, true); len(got) != 2 {
		t.Errorf("%d trials are above on their own, want 2", len(got))
	}
	for _, condition := range []string{"lr", "", "=3", "lr>fast", "rate=3", "state=fialed"} {
		if _, err := s.Filter([]string{condition}, false); !usage.Is(err) {
			t.Errorf("%q: %v", condition, err)
		}
	}
}

// Two sweeps share a trial. One cancels it at step 300, and the other takes it to step 500.
func TestASweepSeesASharedTrialOnlyAsFarAsItTookIt(t *testing.T) {
	db := resultstest.Open(t)
	values := []float64{0.1, 0.5, 0.3, 0.9, 0.7}
	resultstest.Add(t, db, "name: short\nparameters: {beta: 0.5}", func(*results.Trial) resultstest.Run {
		return resultstest.Run{State: store.Cancelled, Curves: map[string][]float64{"val/ssim": values[:3]}}
	})
	long := resultstest.Add(t, db, "name: long\nparameters: {beta: 0.5}", func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"val/ssim": values}}
	})
	for _, c := range []struct {
		sweep      *results.Set
		points     int
		last, best float64
	}{{resultstest.Load(t, db, "short"), 3, 0.3, 0.5}, {long, 5, 0.7, 0.9}} {
		trial := c.sweep.Trials[0]
		points, err := c.sweep.Points(t.Context(), trial, "val/ssim")
		resultstest.Check(t, err)
		last := trial.Metrics["val/ssim"]
		resultstest.Check(t, c.sweep.Apply(t.Context(), results.View{At: "best"}))
		if best := trial.Metrics["val/ssim"]; len(points[0]) != c.points || trial.Step != 100*int64(c.points) || last != c.last || best != c.best {
			t.Errorf("%s: %d points to step %d, last %v, best %v", c.sweep.Name, len(points[0]), trial.Step, last, best)
		}
	}
}

func TestTheBestStepIsFiniteAndOtherMetricsFollowIt(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {a: 1}", func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"loss": {3, math.Inf(-1), 1, math.NaN()}, "rare": {7, 8}, "often": {1, 2, 3, 4}}}
	})
	for _, at := range []string{"best", "best:rare", "best:nothing", "first"} {
		if err := s.Apply(t.Context(), results.View{At: at}); !usage.Is(err) {
			t.Errorf("--at %s: %v", at, err)
		}
	}
	resultstest.Check(t, s.Apply(t.Context(), results.View{At: "best:loss"}))
	if m := s.Trials[0].Metrics; m["loss"] != 1 || m["rare"] != 8 || m["often"] != 3 || m[store.BestStep] != 300 {
		t.Errorf("got %v", m)
	}
}

func TestDirection(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nmetric: {name: error_free, goal: maximize}\nparameters: {a: 1}",
		func(*results.Trial) resultstest.Run {
			return resultstest.Run{Curves: map[string][]float64{"time": {1}}}
		})
	resultstest.Check(t, s.Apply(t.Context(), results.View{Minimize: []string{"time"}}))
	for want, names := range map[results.Direction]string{
		results.Higher:  "error_free val_acc eval/F1 wav/ssim valAcc acc1",
		results.Lower:   "time val/loss dice_loss valLoss",
		results.Unknown: "lr epoch loss_scale access train/wet_limit",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := s.Direction(name); got != want {
				t.Errorf("%s: got %d, want %d", name, got, want)
			}
		}
	}
}

func TestCurveAveragesSeedsAndThenSteps(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {a: 1}\nseeds: [1, 3]", func(trial *results.Trial) resultstest.Run {
		seed := float64(trial.Seed)
		return resultstest.Run{Curves: map[string][]float64{"x": {seed, seed + 2, seed + 4, seed + 6, 9}}}
	})
	c, err := s.Curve(t.Context(), results.Configurations(s.Trials)[0], "x", 3)
	resultstest.Check(t, err)
	if !slices.Equal(c.X, []float64{150, 350, 500}) || !slices.Equal(c.Mean, []float64{3, 7, 9}) || c.High[0] != 3+math.Sqrt2 || c.Low[2] != 9 {
		t.Errorf("got %+v", c)
	}
}

func TestLabelsSortAsPeopleCount(t *testing.T) {
	labels := []any{"row 10", "b", "row 9", "10", "9", 2.5, int64(1), "row"}
	slices.SortFunc(labels, results.Compare)
	if want := []any{int64(1), 2.5, "9", "10", "b", "row", "row 9", "row 10"}; !slices.Equal(labels, want) {
		t.Errorf("got %v", labels)
	}
}

func TestACurveOfSeveralPagesIsReadWhole(t *testing.T) {
	long := make([]float64, 2*store.CurvePage+1)
	for i := range long {
		long[i] = float64(i)
	}
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {a: [1]}", func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"long": long, "page": long[:store.CurvePage], "short": long[:2]}}
	})
	curves, err := s.Points(t.Context(), s.Trials[0], "short", "long", "page")
	resultstest.Check(t, err)
	for i, n := range []int{2, len(long), store.CurvePage} {
		if !slices.EqualFunc(curves[i], long[:n], func(p sweeps.Point, value float64) bool { return p.Value == value }) {
			t.Errorf("curve %d has %d points, want %d in order", i, len(curves[i]), n)
		}
	}
}

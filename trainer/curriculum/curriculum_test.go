package curriculum

import (
	"math"
	"testing"

	"ablate/trainer/params"
)

func config(name string) params.Config {
	c := params.Default() // a ramp of 10 stairs from epoch 3 to 8
	c.Curriculum, c.EpochSteps, c.WetLimit = name, 100, 0.5
	c.WetPoints = [][2]float64{{3, 0.2}, {4, 1}, {8, 0}}
	return c
}

func TestSchedules(t *testing.T) {
	steps := []int{1, 300, 301, 351, 426, 451, 800, 801, 5000}
	for name, shares := range map[string][]float64{
		"none":      {0, 0, 0, 0, 0, 0, 0, 0, 0},
		"constant":  {1, 1, 1, 1, 1, 1, 1, 1, 1},
		"steps":     {0, 0, 0.1, 0.2, 0.3, 0.4, 1, 1, 1},
		"linear":    {0, 0, 0, 0.1, 0.25, 0.3, 0.998, 1, 1},
		"cosine":    {0, 0, 0, 0.024472, 0.146447, 0.206107, 0.99999, 1, 1},
		"piecewise": {0.2, 0.2, 0.2, 0.6, 0.9375, 0.875, 0.0025, 0, 0},
	} {
		for i, step := range steps {
			if got := (State{}).Limit(config(name), step); math.Abs(got-shares[i]/2) > 1e-6 {
				t.Errorf("%s at step %d: %g, want %g", name, step, got, shares[i]/2)
			}
		}
	}
}

func TestAdaptiveRisesOnlyWhenTheLossStalls(t *testing.T) {
	c := config("adaptive") // a patience of 50 steps
	var s State
	loss := 1.0
	for range 500 {
		loss *= 0.999
		s.Observe(c, loss)
	}
	if s.Level != 0 {
		t.Fatalf("level %d while the loss falls by 5%% in each patience", s.Level)
	}
	s = State{}
	for step := 1; step <= 700; step++ {
		if got, want := s.Limit(c, step), 0.05*float64(min((step-1)/50, 10)); math.Abs(got-want) > 1e-12 {
			t.Fatalf("step %d under a flat loss: %g, want %g", step, got, want)
		}
		s.Observe(c, 1)
	}
}

func TestAdaptiveWaitsWhileAHarderLevelIsLearnt(t *testing.T) {
	c := config("adaptive")
	var s State
	for range 50 {
		s.Observe(c, 0.1)
	}
	for step := range 300 {
		s.Observe(c, 1-float64(step)/1000) // ever better, but never as good as when dry
	}
	if s.Level != 1 {
		t.Errorf("level %d, want 1", s.Level)
	}
}

package results_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
)

func importance(t *testing.T, parameters string, trials int, f func(x func(string) float64) float64) results.Importance {
	text := fmt.Sprintf("program: x\nmethod: random\nrun_cap: %d\nmetric: {name: y, goal: maximize}\nparameters: {%s}", trials, parameters)
	s := resultstest.Add(t, resultstest.Open(t), text, func(trial *results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"y": {f(func(name string) float64 { x, _ := trial.Params[name].(float64); return x })}}}
	})
	found, err := s.Importance("y")
	resultstest.Check(t, err)
	return found
}

func wantShares(t *testing.T, found results.Importance, want map[string]float64) {
	t.Helper()
	if len(found.Parameters) != len(want) {
		t.Fatalf("got %+v", found)
	}
	for _, p := range found.Parameters {
		if math.Abs(p.Share-want[p.Name]) > 0.05 {
			t.Errorf("%s has %.3f, want %.3f", p.Name, p.Share, want[p.Name])
		}
	}
}

const around = "{min: -3.14159, max: 3.14159}"

func TestImportanceOfIshigami(t *testing.T) {
	found := importance(t, "a: "+around+", b: "+around+", c: "+around+", unused: "+around, 200, func(x func(string) float64) float64 {
		return math.Sin(x("a"))*(1+0.1*math.Pow(x("c"), 4)) + 7*math.Pow(math.Sin(x("b")), 2)
	})
	const sum = 0.5576 + 0.4424 + 0.2437 // its total indices
	wantShares(t, found, map[string]float64{"a": 0.5576 / sum, "b": 0.4424 / sum, "c": 0.2437 / sum, "unused": 0})
}

func TestImportanceFollowsScalesAndConditions(t *testing.T) {
	const parameters = "lr: {distribution: log_uniform_values, min: 1e-4, max: 1}, on: [0, 1], m: {min: -2.0, max: 2.0, when: {on: 1}}"
	found := importance(t, parameters, 60, func(x func(string) float64) float64 { return math.Log10(x("lr")) + x("m") })
	wantShares(t, found, map[string]float64{"lr": 4.0 / 7, "m": 2.0 / 7, "on": 1.0 / 7})
	lr := found.Parameters[0]
	for i, value := range lr.Values {
		if want := math.Log10(value.(float64)); math.Abs(lr.Means[i]-want) > 0.1 {
			t.Errorf("at lr %g the mean is %g, want %g", value, lr.Means[i], want)
		}
	}
}

func TestAParameterThatMakesTrialsDivergeMatters(t *testing.T) {
	found := importance(t, "a: "+around+", b: "+around, 60, func(x func(string) float64) float64 {
		if x("b") > 0 {
			return math.NaN()
		}
		return x("a")
	})
	if len(found.Parameters) != 2 || found.Parameters[0].Name != "b" || !strings.Contains(found.Notes[1], "not finite") {
		t.Errorf("got %+v", found)
	}
}

func TestImportanceSaysWhenItCannotTell(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, trials := range []int{8, 20, 21, 22, 25, 30, 60} {
		found := importance(t, "a: "+around+", b: "+around+", c: "+around, trials, func(func(string) float64) float64 { return rng.NormFloat64() })
		if found.Parameters != nil || !strings.HasPrefix(found.Notes[0], "Too few trials") {
			t.Errorf("in %d trials of noise it found %+v", trials, found)
		}
	}
}

func TestAParameterThatDoesNotApplyIsNoDifference(t *testing.T) {
	const text = "program: x\nparameters: {optimizer: [adam, sgd], momentum: {values: [0, 0.9], when: {optimizer: sgd}}}\nseeds: [1, 2]"
	s := resultstest.Add(t, resultstest.Open(t), text, func(trial *results.Trial) resultstest.Run {
		loss := map[any]float64{nil: 1, 0.9: 6}[trial.Params["momentum"]] + float64(trial.Seed)
		return resultstest.Run{Curves: map[string][]float64{"loss": {loss}}}
	})
	for factor, want := range map[string]float64{"optimizer": 2, "momentum": 6} {
		found := s.Contrasts(factor, nil, false)
		if len(found) != 1 {
			t.Fatalf("%s: %+v", factor, found)
		}
		if got := found[0].Effect("loss", results.Lower); got.N != 2 || got.Mean != want { // no trial counts twice
			t.Errorf("%s: %+v", factor, got)
		}
	}
}

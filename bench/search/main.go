// Search scores the search methods on standard functions, through the sweep file and the searcher that `run` uses.
// optuna_tpe.py prints the same rows for Optuna.
//
//	go run ./bench/search [-trials 100] [-seeds 20]
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/plan"
	"ablate/sweeps/search"
)

// problem is a function whose least value is 0, so that the best value found is the regret.
type problem struct {
	name, parameters string
	loss             func(x map[string]float64) float64
}

func cube(dimensions int, low, high float64) (text string) {
	for i := range dimensions {
		text += fmt.Sprintf("x%d: {distribution: uniform, min: %g, max: %g}, ", i, low, high)
	}
	return text
}

func coordinate(x map[string]float64, i int) float64 { return x[fmt.Sprint("x", i)] }

var problems = []problem{
	{"branin", "x0: {min: -5.0, max: 10.0}, x1: {min: 0.0, max: 15.0}", func(x map[string]float64) float64 {
		valley := x["x1"] - 5.1/(4*math.Pi*math.Pi)*x["x0"]*x["x0"] + 5/math.Pi*x["x0"] - 6
		return valley*valley + 10*(1-1/(8*math.Pi))*math.Cos(x["x0"]) + 10 - 0.397887
	}},
	{"hartmann-6", cube(6, 0, 1), func(x map[string]float64) float64 {
		a := [4][6]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
		p := [4][6]float64{
			{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991},
			{2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381},
		}
		loss := 3.32237
		for i, depth := range []float64{1, 1.2, 3, 3.2} {
			distance := 0.0
			for j := range 6 {
				distance += a[i][j] * math.Pow(coordinate(x, j)-p[i][j]/1e4, 2)
			}
			loss -= depth * math.Exp(-distance)
		}
		return loss
	}},
	{"styblinski-tang-12", cube(12, -5, 5), func(x map[string]float64) (loss float64) {
		for i := range 12 {
			v := coordinate(x, i)
			loss += (v*v*v*v-16*v*v+5*v)/2 + 39.16617
		}
		return loss
	}},
	{"mixed", `lr: {distribution: log_uniform_values, min: 1e-6, max: 1}, layers: {min: 1, max: 12}, optimizer: [0, 1, 2, 3],
  activation: [0, 1, 2, 3, 4], dropout: {min: 0.0, max: 0.8}, unused: {min: 0.0, max: 1.0}`, func(x map[string]float64) float64 {
		optimizer := int(x["optimizer"])
		return math.Pow(math.Log10(x["lr"])-[]float64{-1, -3.5, -2.5, -4.5}[optimizer], 2)/2 + []float64{0.3, 0, 0.5, 0.2}[optimizer] +
			[]float64{0.4, 0.1, 0.6, 0, 0.3}[int(x["activation"])] + math.Abs(x["layers"]-8)/10 + 3*(x["dropout"]-0.2)*(x["dropout"]-0.2)
	}},
}

func main() {
	trials, seeds := flag.Int("trials", 100, "trials of each search"), flag.Int("seeds", 20, "searches of each kind")
	first := flag.Int("first", 0, "the first seed")
	flag.Parse()
	fmt.Printf("%-20s %-22s %10s %10s %10s %10s\n", "function", "method", "median", "mean", "std. err.", "ms/trial")
	for _, p := range problems {
		for _, method := range []string{"random", "sobol", "bayes"} {
			start, regrets := time.Now(), make([]float64, *seeds)
			for i := range regrets {
				var err error
				if regrets[i], err = p.search(method, *trials, *first+i); err != nil {
					log.Fatal(err)
				}
			}
			slices.Sort(regrets)
			mean, deviation := stat.MeanStdDev(regrets, nil)
			fmt.Printf("%-20s %-22s %10.4g %10.4g %10.2g %10.2f\n", p.name, method, (regrets[*seeds/2]+regrets[(*seeds-1)/2])/2,
				mean, deviation/math.Sqrt(float64(*seeds)), time.Since(start).Seconds()*1e3/float64(*seeds**trials))
		}
	}
}

func (p problem) search(method string, trials, seed int) (best float64, err error) {
	dir, err := os.MkdirTemp("", "search")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "sweep.yaml")
	text := fmt.Sprintf("program: f\nmethod: %s\nsearch_seed: %d\nmetric: loss\nparameters: {%s}\n", method, seed, p.parameters)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return 0, err
	}
	plan, err := plan.Prepare(context.Background(), plan.Request{Sweep: path}, plan.Sources{Workloads: sweeps.Workloads{command.Workload{}}})
	if err != nil {
		return 0, err
	}
	searcher := search.NewSearcher(plan.Sweep)
	best = math.Inf(1)
	for range trials {
		trial := searcher.Next()[0]
		var x map[string]float64
		if err := json.Unmarshal(trial.Params, &x); err != nil {
			return 0, err
		}
		loss := p.loss(x)
		searcher.Report(trial.ID, []sweeps.Point{{Step: 1, Value: loss}})
		searcher.End(trial.ID, "done")
		best = min(best, loss)
	}
	return best, nil
}

package table

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
)

const ablations = `
command: [train]
metric: {name: val/acc, goal: maximize}
parameters: {set: [easy, hard], dropout: 0.1, norm: layer}
ablations:
  no dropout: {dropout: 0}
  no norm: {norm: none}
  bare: {dropout: 0, norm: none}
seeds: [1, 2, 3, 4, 5]
table:
  cols: set
  columns: [test/acc, test/loss]
  at: best
  percent: test/acc
  headings: {label: Model, easy: Easy & small, test/acc: Acc., test/loss: Loss, bare: neither}
  groups: {Both: [bare], One part: [no norm, no dropout]}
  caption: 100% of the story.
  label: tab:parts
`

// ablationRun has the scores of stats.TestSignificanceMatchesSciPy at its best step. On the hard set they are mirrored.
func ablationRun(t *results.Trial) resultstest.Run {
	acc := map[string][]float64{
		"full model": {0.92, 0.874, 0.904, 0.894, 0.895}, "bare": {0.889, 0.838, 0.873, 0.861, 0.875},
		"no norm": {0.909, 0.861, 0.891, 0.88, 0.88}, "no dropout": {0.922, 0.88, 0.903, 0.893, 0.898},
	}[t.Label][t.Seed-1]
	if t.Params["set"] == "hard" {
		acc = 1.5 - acc
	}
	return resultstest.Run{Curves: map[string][]float64{"val/acc": {0, 1, 0.5}, "test/acc": {0, acc, 1}, "test/loss": {9, 2 - acc, 0}}}
}

func laidOut(t *testing.T, run func(*results.Trial) resultstest.Run) *results.Set {
	t.Helper()
	s := resultstest.Add(t, resultstest.Open(t), ablations, run)
	resultstest.Check(t, s.Apply(t.Context(), ViewOr(results.View{}, s.About.Table)))
	return s
}

func TestThePapersTable(t *testing.T) {
	s := laidOut(t, ablationRun)
	shows(t, table(t, s, Options{Columns: []string{"test/acc"}}.Or(s), tabular.Terminal), "Easy & small hard Model Acc. (%) ↑ Δ Acc. (%) ↑ Δ",
		"full model 89.7 ± 1.7 base 60.3 ± 1.7 base Both: neither 86.7 ± 1.9 -3.0*** 63.3 ± 1.9* +3.0*** One part: no norm",
		"no dropout 89.9 ± 1.5* +0.2 60.1 ± 1.5 -0.2", "over 5 seeds.", "Holm")
	// SciPy's p-value, times two as the second least of three.
	row := decode(t, table(t, s, Options{Top: 2}.Or(s), tabular.JSON))[1]
	if p, _ := row["test/acc easy p holm"].(float64); row["label"] != "bare" || math.Abs(p/(2*0.00036860955791096005)-1) > 1e-9 || !near(row["test/acc easy"], 0.8672) {
		t.Errorf("got %v", row)
	}
	shows(t, table(t, s, Options{Look: sweeps.Look{Delta: "marks"}}.Or(s), tabular.Markdown), `| *Both* | | | | | | neither | 86.7 ± 1.9\*\*\* |`)
	shows(t, table(t, s, Options{Cols: []string{}, Look: sweeps.Look{Order: []string{"bare", "hard"}}}.Or(s), tabular.Terminal), "Model set n", "--- neither Easy & small 5 86.7", "at the same set")
}

func TestTheFilesGroupsMayNameARowThatDidNotRun(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), ablations, ablationRun, "rows=[bare]")
	shows(t, table(t, s, Options{}.Or(s), tabular.LaTeX), `no row is called "no norm"`, "neither &")
}

func TestABaselineMayBeAColumn(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	shows(t, table(t, s, Options{Cols: []string{"model"}, Baseline: "model=small"}, tabular.Markdown),
		"| lr | small acc ↑ | big acc ↑ | big Δ |", `| 0.1 | 0.5200 ± 0.0100 | 0.7400 ± 0.0200 | +0.2200\*\* |`)
}

func TestAnAblationOfTwoParametersHasAnEffect(t *testing.T) {
	g, err := Effects(laidOut(t, ablationRun), EffectOptions{}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "ablation full model bare 10", "set easy hard 20")
}

func TestATableThatCannotBeLaidOutIsPrintedPlain(t *testing.T) {
	db := resultstest.Open(t)
	resultstest.Add(t, db, ablations, func(*results.Trial) resultstest.Run { return resultstest.Run{State: store.Failed, Error: "no GPU"} })
	var b strings.Builder
	resultstest.Check(t, Print(t.Context(), &b, db, resultstest.Workloads, "study", tabular.Terminal))
	shows(t, b.String(), "no GPU", "`table` is not applied", "test/acc")
}

func TestLaTeXIsFitForAPaper(t *testing.T) {
	s := laidOut(t, func(trial *results.Trial) resultstest.Run {
		run := ablationRun(trial)
		if trial.Label == "bare" {
			run.Version = "c0ffee"
		} else if trial.Label == "no norm" && trial.Seed == 5 && trial.Params["set"] == "hard" {
			run.State = store.Failed
		}
		return run
	})
	source := table(t, s, Options{Look: sweeps.Look{Headings: map[string]string{"eazy": "E"}}}.Or(s), tabular.LaTeX)
	shows(t, source, "% The trials do not all have the same version.", "% version c0ffee, in 10 trials: bare", `"eazy", which the sweep lacks`)
	for _, program := range []string{"pdflatex", "pdftotext"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	dir := t.TempDir()
	resultstest.Check(t, os.WriteFile(filepath.Join(dir, "paper.tex"),
		[]byte(`\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}`+"\n"+source+`\end{document}`), 0o600))
	compile := exec.Command("sh", "-c", "pdflatex -halt-on-error -interaction=nonstopmode paper.tex >log && pdftotext -layout paper.pdf - && cat paper.aux || cat log")
	compile.Dir = dir
	printed, err := compile.Output()
	resultstest.Check(t, err)
	shows(t, string(printed), "Table 1: 100% of the story.", "Easy & small", "One part", "−3.0", "∗∗∗", `\newlabel{tab:parts}`)
	if strings.Contains(string(printed), "c0ffee") || strings.Count(string(printed), "(n=") != 2 {
		t.Errorf("only the cells that lack a seed may say more than their values:\n%s", printed)
	}
}

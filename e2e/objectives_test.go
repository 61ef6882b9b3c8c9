package e2e

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// tradeOff gains score with x, and pays for it in cost. Its seed adds noise.
const tradeOff = `#!/bin/sh
awk -v x="${1#--x=}" -v seed="$ABLATE_SEED" 'BEGIN { srand(seed + 1000 * x); print "ablate: {\"score\": " x + rand() / 100 ", \"cost\": " x * x "}" }'
`

const tradeOffSweep = "command: [./run.sh, \"${args}\"]\n"

func TestASearchOfTwoObjectivesWithinAConstraint(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", tradeOff)
	const search = tradeOffSweep + "method: bayes\nparameters: {x: {min: 0.0, max: 2.0}}\nconstraints: ['cost<0.25']\n"
	p.write("s.yaml", search+"metrics: [{name: score, goal: maximize}, {name: cost}]\nrun_cap: 24\nstart: [{x: 0.25}]")
	p.run("run", "s.yaml", "--slots", "1")
	rows := p.trials("s")
	if over := slices.DeleteFunc(slices.Clone(rows[12:]), func(row trialRow) bool { return row.Metrics["cost"].(float64) < 0.25 }); len(over) > 5 || rows[0].Metrics["cost"] != 0.0625 {
		t.Errorf("the search ran %+v", rows)
	}
	var best struct {
		Front []struct{ Means map[string]float64 }
	}
	if p.json(&best, "best", "s"); len(best.Front) < 8 || best.Front[0].Means["cost"] >= 0.25 {
		t.Errorf("the front is %+v", best.Front)
	}
	p.write("front.yaml", p.run("best", "s"))
	if p.run("run", "front.yaml"); len(p.trials("s-best")) != len(best.Front) {
		t.Errorf("the front's file ran %+v", p.trials("s-best"))
	}
	mustContain(t, p.run("plot", "s", "--kind", "pareto", "-o", "-"), "Pareto front", "cost&lt;0.25")
	mustContain(t, p.run("effects", "s"), "score ↑", "cost ↓", "100%")

	p.write("next.yaml", search+"metric: {name: score, goal: maximize}\nrun_cap: 1\nlearn_from: s")
	p.run("run", "next.yaml", "--slots", "1")
	if score := p.trials("next")[0].Metrics["score"].(float64); score < 0.4 || score > 0.55 {
		t.Errorf("after learning from s, the first trial scored %g, where 0.5 is the best allowed", score)
	}
}

func TestConfirmRunsFreshSeedsOfTheStoredCode(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", tradeOff)
	p.write("s.yaml", tradeOffSweep+"metric: {name: score, goal: maximize}\nparameters: {x: [0.1, 0.99, 1]}")
	p.run("run", "s.yaml")
	p.write("run.sh", "#!/bin/sh\nexit 1\n")
	var best struct {
		Params    struct{ X float64 }
		Seeds     []int64
		Mean      float64
		Verdict   string
		Confirmed struct {
			Low, High float64
			Trials    int
		}
	}
	if p.json(&best, "best", "s", "--confirm", "--budget", "12"); len(best.Seeds) != 4 || slices.Contains(best.Seeds, 1) || best.Confirmed.Trials != 12 {
		t.Errorf("with a small budget: %+v", best)
	}
	p.json(&best, "best", "s", "--confirm", "--budget", "200")
	if best.Verdict != "clear" || best.Params.X != 1 || best.Confirmed.Low > 1.005 || best.Confirmed.High < 1.005 || best.Confirmed.Trials != len(p.trials("s-confirm")) {
		t.Errorf("with a large budget: %+v", best)
	}
	if text := p.run("best", "s", "--confirm", "--budget", "200"); !strings.Contains(text, "On fresh seeds alone") || len(p.trials("s")) != 3 {
		t.Error(text)
	}
}

func TestAConstraintThatIsReportedLastCountsAtTheBestStep(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", `#!/bin/sh
x=${1#--x=}
printf 'ablate: {"%s": %s}\n' loss "-$x" loss "$x" cost "$x"
`)
	p.write("s.yaml", tradeOffSweep+"metric: {name: loss}\nconstraints: ['cost<3']\nparameters: {x: [1, 2, 3]}")
	p.run("run", "s.yaml")
	mustContain(t, p.run("best", "s"), "x: 1\n", "the winner would be -2, x=2")
	mustContain(t, p.run("best", "s", "--at", "best"), "x: 2\n")
}

// awkProgram is a script that runs an awk program, in which p holds the parameters and report(loss, cost) reports.
func awkProgram(program string) string {
	return `#!/bin/sh
exec awk 'function report(loss, cost) { printf "ablate: {\"loss\": %.8g, \"cost\": %.8g}\n", loss, cost }
BEGIN { seed = ENVIRON["ABLATE_SEED"]; for (i = 1; i < ARGC; i++) { split(substr(ARGV[i], 3), pair, "="); p[pair[1]] = pair[2] }
` + program + ` }' "$@"
`
}

func TestImportanceHoldsWhereBayesHardlyLooks(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", awkProgram(`report(0.5 + (p["x"] - 0.3) ^ 2 + (p["y"] - 0.6) ^ 2 + (p["optimizer"] == "sgd"), 0)`))
	p.write("s.yaml", tradeOffSweep+"method: bayes\nrun_cap: 150\nmetric: loss\nparameters: {x: {min: 0.0, max: 1.0}, y: {min: 0.0, max: 1.0}, optimizer: [adam, sgd]}")
	p.run("run", "s.yaml", "--slots", "1")
	var rows []struct {
		Value            any
		Importance, Mean float64
	}
	if p.json(&rows, "effects", "s"); rows[1].Value != "sgd" || math.Abs(rows[1].Mean-1.717) > 0.1 || math.Abs(rows[1].Importance-0.90) > 0.05 {
		t.Errorf("got %+v", rows)
	}
	if text := p.run("effects", "s", "--where", "optimizer=adam"); strings.Contains(text, "sgd") {
		t.Errorf("with no trial of sgd:\n%s", text)
	}
}

func TestAWeightOfZeroMakesNoParameterIdle(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", awkProgram(`report(0.5 + p["weight"] * (0.2 + p["x"]), 0)`))
	p.write("s.yaml", tradeOffSweep+"method: bayes\nrun_cap: 30\nmetric: loss\nparameters: {weight: {min: 0.0, max: 1.0}, x: {min: 0.0, max: 1.0}}")
	if text := p.run("run", "s.yaml", "--slots", "1"); strings.Contains(text, "changes nothing") {
		t.Error(text)
	}
}

func TestAConfirmedWinnerMeetsTheConditionsOnFreshSeeds(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", awkProgram(`report(1 / p["x"] + sin(seed * p["x"]) / 100, 10 * p["x"] - 11 * (seed == 1))`))
	p.write("s.yaml", tradeOffSweep+"metric: loss\nconstraints: ['cost<25']\nparameters: {x: [1, 2, 4]}")
	p.run("run", "s.yaml")
	text := p.run("best", "s", "--where", "cost<15", "--confirm")
	if mustContain(t, text, "x: 1\n", "broke a limit: x=2"); strings.Contains(text, "seeds:") {
		t.Errorf("the file has other seeds than the sweep:\n%s", text)
	}
	mustContain(t, p.run("best", "s", "--confirm"), "x: 2\n", "leaves out 1.")
}

func TestAnEarlierSweepIsScoredByTheSearchsSummary(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", awkProgram(`report((p["x"] - 0.8) ^ 2, 0); report(1 + (p["x"] - 0.1) ^ 2, p["x"])`))
	const search = tradeOffSweep + "parameters: {x: {min: 0.0, max: 1.0}}\n"
	p.write("pilot.yaml", search+"method: sobol\nrun_cap: 16\nmetric: loss")
	p.write("s.yaml", search+"method: bayes\nrun_cap: 1\nmetric: {name: loss, summary: best}\nlearn_from: pilot")
	p.run("run", "pilot.yaml")
	p.run("run", "s.yaml")
	if loss := p.trials("s")[0].Metrics["loss"].(float64); loss > 0.01 {
		t.Errorf("the first trial's best loss is %g", loss)
	}
}

func TestAFrontThatRowsCannotHoldIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("run.sh", awkProgram(`report(p["label"], -p["label"])`))
	p.write("s.yaml", tradeOffSweep+"metrics: [{name: loss}, {name: cost}]\nparameters: {label: [1, 2]}")
	p.run("run", "s.yaml")
	p.refuses("differ in the parameter label", "best", "s")
}

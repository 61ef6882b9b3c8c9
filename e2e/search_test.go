package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// bowl reports (x - 0.3)², plus a little for its seed. It leaves a line in runs.txt.
const bowl = `#!/bin/sh
echo "$ABLATE_TRIAL" >> runs.txt
awk -v x="${1#--x=}" -v seed="$ABLATE_SEED" 'BEGIN { print "ablate: {\"loss\": " (x - 0.3)^2 + seed / 1e6 "}" }'
`

const bowlSearch = `command: [./bowl.sh, "${args}"]
shared: [runs.txt]
method: bayes
metric: {name: loss}
parameters:
  x: {min: 0.0, max: 1.0}
`

func trialIDs(rows []trialRow) (ids []string) {
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestAKilledSearchDrawsTheSameTrials(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("bowl.sh", bowl+"sleep 0.05\n")
	p.write("s.yaml", bowlSearch+"run_cap: 30\n")
	first := p.start("run", "s.yaml", "--slots", "1")
	eventually(t, "the search is past its first draws", func() bool { return strings.Count(p.read("runs.txt"), "\n") > 13 })
	first.kill()
	p.run("run", "s.yaml", "--slots", "1")
	disturbed := trialIDs(p.trials("s"))

	p.run("run", "s.yaml", "--slots", "1", "--rerun")
	if straight := trialIDs(p.trials("s")); len(straight) != 30 || !slices.Equal(disturbed, straight) {
		t.Errorf("killed: %v\nundisturbed: %v", disturbed, straight)
	}
	runs := p.read("runs.txt")
	if p.run("run", "s.yaml"); p.read("runs.txt") != runs {
		t.Error("running a finished search ran more trials")
	}
	if p.run("run", "s", "--set", "run_cap=33"); strings.Count(strings.TrimPrefix(p.read("runs.txt"), runs), "\n") != 3 {
		t.Errorf("raising run_cap by 3 ran %q", strings.TrimPrefix(p.read("runs.txt"), runs))
	}
}

func TestASearchEndsAtItsTargetAndItsWinnerRunsAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("bowl.sh", bowl)
	p.write("s.yaml", bowlSearch+"seeds: [1, 2]\n")
	p.run("run", "s.yaml", "--set", "metric.target=1e-4", "--slots", "1")
	rows := p.trials("s")
	reached := slices.IndexFunc(rows, func(row trialRow) bool { return row.Metrics["loss"].(float64) <= 1e-4 })
	if reached != len(rows)-2 {
		t.Errorf("trial %d of %d reached the target", reached+1, len(rows))
	}
	if p.run("run", "s.yaml"); len(p.trials("s")) != len(rows) {
		t.Error("the search went on after its target")
	}

	p.write("winner.yaml", p.run("best", "s"))
	mustContain(t, p.read("winner.yaml"), "over 2 seeds", "The lead is clear")
	p.run("run", "winner.yaml")
	for i, again := range p.trials("s-best") {
		if before := rows[reached+i]; again.Params["x"] != before.Params["x"] || again.Metrics["loss"] != before.Metrics["loss"] {
			t.Errorf("the winner was %+v, and ran again as %+v", before, again)
		}
	}
}

func TestHyperbandStopsAConfigurationsSeedsTogether(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	// A poor trial would run for ever, so the sweep ends only if they are stopped.
	p.write("train.sh", `#!/bin/sh
for step in 1 2 3; do echo "ablate: {\"loss\": ${1#--x=}}"; done
[ "${1#--x=}" -lt 5 ] || exec sleep 1000
echo "ablate: {\"loss\": ${1#--x=}}"
`)
	p.write("s.yaml", `command: [./train.sh, "${args}"]
metric: {name: loss}
early_terminate: {type: hyperband, min_iter: 2}
parameters: {x: [4, 9, 3, 8]}
seeds: [1, 2]
`)
	mustContain(t, p.run("run", "s.yaml", "--slots", "1"), "stopped")
	var states []string
	for _, row := range p.trials("s") {
		states = append(states, row.State)
	}
	if got := strings.Join(states, " "); got != "done done stopped stopped done done stopped stopped" {
		t.Errorf("the states are: %s", got)
	}
	mustContain(t, p.run("best", "s"), "x: 3\n", "4 stopped")
}

func TestAStoredSweepIsNotReplacedByAccident(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("s.yaml", "command: ['true']\nparameters: {a: [1, 2], b: 1}\n")
	before, err := os.ReadDir(p.dir)
	check(t, err)
	mustContain(t, p.run("plan", "s.yaml"), "2 to run")
	if after, _ := os.ReadDir(p.dir); len(after) != len(before) {
		t.Errorf("plan left %v", after)
	}
	p.run("run", "s.yaml", "--set", "b=2")
	mustContain(t, p.run("plan", "s", "--set", "seeds=[1,2]"), "b=2", "2 done, 2 to run")
	if refused := p.try("run", "s.yaml", "--set", "a=1"); refused.status != 2 || len(p.trials("s")) != 2 {
		t.Errorf("dropping a trial gave %+v", refused)
	} else {
		mustContain(t, refused.stderr, "a was 2, and is now 1", "--replace")
	}
	p.run("run", "s.yaml", "--set", "a=1", "--replace")
	mustContain(t, p.run("plan", "s", "--unset", "a"), "2 (2 done)")
	mustContain(t, p.try("report", "s.yaml", "-o", "s.yaml").stderr, "would destroy an input")
}

func TestALateDrawThatItsInitDoesNotFitFailsAlone(t *testing.T) {
	p := newProject(t)
	const tiny = "image_size: 64, epochs: 1, epoch_steps: 1, validation_size: 1"
	p.write("first.yaml", "parameters: {width: 16, "+tiny+"}")
	p.run("run", "first.yaml")
	p.run("export", p.trials("first")[0].ID, "-o", "start.safetensors")
	// The first draws, which are checked beforehand, are all of the likely width. It has only ten, so a later draw is of the other.
	p.write("s.yaml", `method: bayes
metric: {name: val/ssim, goal: maximize}
run_cap: 11
parameters: {init: start.safetensors, lr: [1e-3, 2e-3, 3e-3, 4e-3, 5e-3, 6e-3, 7e-3, 8e-3, 9e-3, 1e-2],
  width: {values: [16, 32], probabilities: [0.999, 0.001]}, `+tiny+"}")
	mustContain(t, p.start("run", "s.yaml").mustExit(1).stderr, "init does not fit this trial's model")
	for _, trial := range p.trials("s") {
		if want := map[any]string{16.0: "done", 32.0: "failed"}[trial.Params["width"]]; trial.State != want || trial.Attempts != 1 {
			t.Errorf("got %+v, and want it %s at once", trial, want)
		}
	}
}

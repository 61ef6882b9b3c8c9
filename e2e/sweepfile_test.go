package e2e

import (
	"strings"
	"testing"
)

func TestATrialAtItsLastRungIsNotStopped(t *testing.T) {
	t.Parallel()
	for _, strict := range []string{"true", "false"} {
		p := pythonCase(t, "last-rung")
		p.run("run", "sweep.yaml", "--slots", "1", "--set", "early_terminate.strict="+strict)
		trials := p.trials("sweep")
		for i, want := range []float64{0.5, 0.2} {
			if got := trials[i]; got.State != "done" || got.Metrics["test_loss"] != want {
				t.Errorf("strict %s: got %+v, want it done with a test_loss of %g", strict, got, want)
			}
		}
		mustContain(t, p.run("best", "sweep"), "kind: steady")
	}
}

func TestAFileNamesItsProgramFromTheRoot(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "subfolder")
	p.run("run", "sweeps/sweep.yaml")
	p.dir = t.TempDir()
	p.run("run", "sweep", "--set", "a=[1,2]")
	trials := p.trials("sweep")
	if len(trials) != 2 || trials[0].Metrics["loss"] != 0.5 || trials[1].Metrics["loss"] != 0.5 {
		t.Errorf("got %+v", trials)
	}
}

func TestSeedsAndListsReachArgparse(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "subfolder")
	p.write("train.py", `import argparse, json
parser = argparse.ArgumentParser()
parser.add_argument("--layers", nargs="+", type=int)
parser.add_argument("--seed", type=int)
parser.add_argument("--scale", type=int)
args = parser.parse_args()
print("ablate:", json.dumps({"loss": args.scale * sum(args.layers) + args.seed}))
`)
	p.write("s.yaml", `command: [python, train.py, --layers, "${param:layers}", "--seed=${seed}", "${args}"]
parameters: {layers: {value: [1, 2]}, scale: 100}
seeds: [4, 5]`)
	p.run("run", "s.yaml")
	if trials := p.trials("s"); trials[0].Metrics["loss"] != 304.0 || trials[1].Metrics["loss"] != 305.0 {
		t.Errorf("got %+v", trials)
	}
}

func TestAnotherFileDoesNotTakeOverARunningSweep(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("a/s.yaml", "command: [sleep, 1000]\nparameters: {first: [1, 2]}")
	p.write("b/s.yaml", "command: ['true']\nparameters: {second: [1, 2]}")
	first := p.start("run", "a/s.yaml", "--slots", "1")
	eventually(t, "a trial runs", func() bool { return p.states("s") == "running queued" })
	mustContain(t, p.start("run", "b/s.yaml").mustExit(2).stderr, "another file of the same name", "--replace")

	mustContain(t, p.run("run", "b/s.yaml", "--replace"), "second")
	replaced := first.mustExit(1)
	mustContain(t, replaced.stderr, "s has been replaced by another file", "b/s.yaml")
	if strings.Contains(replaced.stdout, "second") {
		t.Errorf("the first run printed the other's table:\n%s", replaced.stdout)
	}
}

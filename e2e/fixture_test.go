package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// The fixture is a project as format 1 left it: a finished sweep, one that was killed in mid-run, and an
// interrupted trial of the built-in trainer. It stands for users' folders, so it is never made again;
// a new format gets a new one beside it.
const fixture = "testdata/project-1"

func TestAnOldHomeOpensAndFinishes(t *testing.T) {
	p := copyProject(t, fixture)
	check(t, os.Rename(filepath.Join(p.dir, "home"), p.home))
	mustContain(t, p.run("table", "finished"), "0.25")
	if p.states("killed") != "done queued queued" {
		t.Fatalf("it starts with %s", p.states("killed"))
	}

	p.write("go-on", "")
	p.run("run", "killed")
	p.run("run", "trained")
	p.run("export", p.trials("trained")[0].ID, "-o", "weights.safetensors")
	resumed := p.count(`SELECT count(*) FROM attempts WHERE number = 2 AND first_step > 0 AND outcome = 'done'`)
	if points := len(p.metrics("killed")); resumed != 2 || points != 9 || p.states("killed") != "done done done" {
		t.Errorf("%d trials went on from their checkpoints; killed has %d points, and is %s", resumed, points, p.states("killed"))
	}
}

// TestRecordAFixture makes one in the folder that ABLATE_TEST_RECORD names.
func TestRecordAFixture(t *testing.T) {
	folder := needVariable(t, "ABLATE_TEST_RECORD")
	p := newProject(t)
	p.write("trial.sh", `n=$(cat "$ABLATE_CHECKPOINT_DIR/n" 2>/dev/null)
while [ "$n" != 3 ]; do
	[ "$1 $n" != "x=2 2" ] || [ -e go-on ] || exec sleep 600
	n=$((n + 1))
	echo $n >"$ABLATE_CHECKPOINT_DIR/n"
	echo "ablate: {\"step\": $n, \"loss\": 0.25, \"checkpoint\": true}"
	read ok
done
`)
	const command = "program: trial.sh\ncommand: [sh, '${program}', '${args_no_hyphens}']\n"
	p.write("finished.yaml", command+"parameters: {x: 1}\n")
	p.write("killed.yaml", command+"parameters: {x: [1, 2, 3]}\n")
	p.write("trained.yaml", "parameters: {image_size: 64, width: 16, embedding: multichannel, epochs: 1, epoch_steps: 400, validation_size: 2}\n")
	p.run("run", "finished.yaml")
	run := p.start("run", "trained.yaml", "--slots", "1")
	eventually(t, "a step", func() bool { steps, _, _ := p.progress("trained"); return steps > 0 })
	run.interrupt()
	run.mustExit(130)
	run = p.start("run", "killed.yaml", "--slots", "1")
	eventually(t, "the second trial to hang", func() bool { steps, _, _ := p.progress("killed"); return steps == 5 })
	run.kill()
	p.run("status") // the last connection to close folds the log into results.db
	for _, name := range []string{"cache", "temporal.log", "lock", "coordinator.json", ".gitignore"} {
		check(t, os.RemoveAll(filepath.Join(p.home, name)))
	}
	check(t, os.Rename(p.home, filepath.Join(p.dir, "home")))
	check(t, os.CopyFS(filepath.Join(folder, "project"), os.DirFS(p.dir)))
}

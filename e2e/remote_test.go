package e2e

import (
	"strings"
	"testing"
)

func TestAHostWithoutTheHomeReadsTheSameAsItsOwner(t *testing.T) {
	t.Parallel()
	p, other := newProject(t), newProject(t)
	p.serve()
	other.env = append(other.env, p.behindTLS()...)
	other.write("trial.sh", "#!/bin/sh\nseq 250000\necho 'ablate: {\"loss\": 0.5}'") // a log of more than one piece
	other.write("s.yaml", sharingSweep+"parameters: {x: [1, 2]}")
	other.start("worker", "--slots", "1")
	mustContain(t, other.start("run", "s.yaml", "--detach").mustExit(0).stderr, "Left with the coordinator")
	other.run("run", "s")
	for _, line := range []string{"logs " + p.trials("s")[0].ID, "plan s", "table s", "metrics s", "effects s", "best s --metric loss --format json"} {
		if here, there := p.run(strings.Fields(line)...), other.run(strings.Fields(line)...); here != there || here == "" {
			t.Errorf("%s gave %.500q here, and %.500q there", line, here, there)
		}
	}
	mustContain(t, other.run("best", "s", "--metric", "loss"), "parameters")
	other.run("rm", "s")
	other.start("table", "s").mustExit(2)
}

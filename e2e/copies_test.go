package e2e

import (
	"strings"
	"testing"
)

func TestCopiesOfOneRunGiveNoVerdict(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "same-seed")
	for _, output := range []string{p.run("run", "sweep.yaml"), p.run("best", "sweep"), p.run("effects", "sweep")} {
		mustContain(t, output, "one sample", "--seed=${seed}")
		for _, claim := range []string{"±", "lead is clear", "[+", "[-"} {
			if strings.Contains(output, claim) {
				t.Errorf("%q is in:\n%s", claim, output)
			}
		}
	}
	var best struct {
		Verdict  string
		SD, Lead any
	}
	if p.json(&best, "best", "sweep"); best.Verdict != "untested" || best.SD != nil || best.Lead != nil {
		t.Errorf("got %+v", best)
	}

	p.write("seeded.yaml", p.read("sweep.yaml")+`command: ["${env}", "${interpreter}", "${program}", "${args}", "--seed=${seed}"]`)
	if table := p.run("run", "seeded.yaml"); !strings.Contains(table, "±") || strings.Contains(table, "one sample") {
		t.Errorf("with the seed passed:\n%s", table)
	}
}

func TestALongerSweepOfCopiesStopsAndGoesOn(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "same-seed")
	run := []string{"run", "sweep.yaml", "--slots", "1", "--set", "width=[1,2,3,4,5,6]"}
	o := p.try(run...)
	if rows := p.trials("sweep"); o.status != 1 || rows[8].State != "done" || rows[9].State != "queued" {
		t.Fatalf("status %d, with %+v", o.status, rows)
	}
	mustContain(t, o.stderr, "first 3 configurations", "--seed=${seed}", "$ABLATE_SEED")
	mustContain(t, p.run(run...), "In each of 6 configurations")
}

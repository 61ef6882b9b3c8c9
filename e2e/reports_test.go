package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// curve lists the points of a metric in a sweep of one trial, as step:value.
func (p *project) curve(sweep, name string) string {
	var points []string
	for _, m := range p.metrics(sweep) {
		if m.Name == name {
			points = append(points, fmt.Sprint(m.Step, ":", m.Value))
		}
	}
	return strings.Join(points, " ")
}

func TestReportsSurviveAnotherThreadsOutput(t *testing.T) {
	p := pythonCase(t, "noisy-output")
	p.run("run", "sweep.yaml")
	points := p.metrics("sweep")
	for _, m := range points {
		if m.Value != 1/float64(m.Step) {
			t.Fatalf("%+v", m)
		}
	}
	if len(points) != 4*300 {
		t.Errorf("%d points", len(points))
	}
}

func TestStepsOnOneStreamAndMetricsOnTheOther(t *testing.T) {
	p := pythonCase(t, "two-streams")
	p.run("run", "sweep.yaml", "--slots", "4")
	points := p.metrics("sweep")
	for _, m := range points {
		if m.Value != float64(m.Step) {
			t.Fatalf("%+v", m)
		}
	}
	if len(points) != 80 {
		t.Fatalf("%d points", len(points))
	}
	mustContain(t, p.run("logs", points[0].Trial), "Epoch 19\nval_loss: 19\nEpoch 20\nval_loss: 20\n")
}

func TestStepsThatRestartFollowOn(t *testing.T) {
	p := pythonCase(t, "steps-restart")
	mustContain(t, p.run("run", "sweep.yaml"), "3.8")
	if got := p.curve("sweep", "loss"); got != "1:6.6 2:6.6 3:6.6 4:6.6 5:6.6 6:3.8 7:3.8 8:3.8" {
		t.Error(got)
	}
}

func TestTextsAndListsAreKept(t *testing.T) {
	p := pythonCase(t, "text-fields")
	p.run("run", "sweep.yaml")
	var trials []struct{ Metrics, Texts map[string]any }
	p.json(&trials, "trials", "sweep")
	if got := fmt.Sprint(trials); got != "[{map[loss:0.3] map[confusion:[[5 1] [0 4]] worst_class:cat]}]" {
		t.Error(got)
	}
}

func TestAProgramStoppedByItsGroupsSignalGoesOn(t *testing.T) {
	p := pythonCase(t, "outside-sigterm")
	p.run("run", "sweep.yaml")
	if trial := p.trials("sweep")[0]; trial.State != "done" || trial.Step != 20 || trial.Metrics["loss"] != 1.0 || len(p.metrics("sweep")) != 20 {
		t.Errorf("%+v", trial)
	}
}

// epochs reports batches that start again in each epoch, and a score by epoch. In its first attempt it stops in the
// third epoch, and then runs $STOP with $MARKS as a folder for signs.
const epochs = `#!/bin/sh
cd "$ABLATE_CHECKPOINT_DIR"; epoch=$(cat epoch 2>/dev/null)
while [ $((epoch+=1)) -le 4 ]; do
	for batch in 10 20 30; do
		echo "ablate: {\"step\": $batch, \"loss\": $epoch$batch}"
		[ $epoch$batch != 320 ] || [ -e "$MARKS/pid" ] || { eval "$STOP"; echo $$ >"$MARKS/pid"; while :; do sleep 0.1; done; }
	done
	echo $epoch >epoch; echo 'ablate: {"checkpoint": true}'; read ok
	echo "ablate: {\"step\": $epoch, \"score\": $epoch}"
done`

func TestTwoCountersResumeAfterAnInterruption(t *testing.T) {
	for name, interrupt := range map[string]func(p *project, run *process, program int){
		"SIGKILL": func(_ *project, run *process, _ int) { run.kill() },
		"SIGTERM to the program's group": func(p *project, run *process, program int) {
			check(p.t, syscall.Kill(-program, syscall.SIGTERM))
			run.wait()
		},
		"SIGTERM to all, the program first and the run twice": func(p *project, run *process, program int) {
			check(p.t, syscall.Kill(-program, syscall.SIGTERM))
			run.signal(syscall.SIGTERM)
			eventually(p.t, "the run to checkpoint", func() bool { return strings.Contains(run.stderr.String(), "Checkpointing") })
			run.signal(syscall.SIGTERM)
			p.write("marks/leave", "")
			if o := run.wait(); o.status != 130 {
				p.t.Errorf("status %d", o.status)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("study/trial.sh", epochs)
			p.write("study/s.yaml", scriptSweep+"retries: 0\nparameters: {x: 1}")
			p.write("marks/none", "")
			stop := `trap 'exit 0' TERM`
			if strings.Contains(name, "twice") {
				stop = `trap 'until [ -e "$MARKS/leave" ]; do sleep 0.1; done; exit 0' TERM`
			}
			p.env = append(p.env, "MARKS="+p.dir+"/marks", "STOP="+stop)
			run := p.start("run", "study/s.yaml")
			var program int
			eventually(t, "the third epoch", func() bool {
				_, _ = fmt.Sscan(p.read("marks/pid"), &program)
				return program > 1 && strings.Contains(p.curve("s", "loss"), "320")
			})
			interrupt(p, run, program)
			p.run("run", "study/s.yaml")
			if got := p.curve("s", "loss") + ", " + p.curve("s", "score"); got !=
				"10:110 20:120 30:130 40:210 50:220 60:230 70:310 80:320 90:330 100:410 110:420 120:430, 1:1 2:2 3:3 4:4" {
				t.Error(got)
			}
		})
	}
}

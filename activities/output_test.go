package activities

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"ablate/internal/protocol"
)

func TestTheStreamsKeepTheirOrder(t *testing.T) {
	r := newRig(t, `i=0; while [ $((i+=1)) -le 500 ]; do echo "Epoch $i" >&2; echo "loss=$i"; done`)
	r.program.Patterns = map[string]string{"step": `Epoch (\d+)`, "loss": `loss=(\S+)`}
	r.run(protocol.Done)
	var log string
	var points []protocol.Reading
	for i := int64(1); i <= 500; i++ {
		log, points = log+fmt.Sprintf("Epoch %d\nloss=%[1]d\n", i), append(points, protocol.Reading{Step: i, Name: "loss", Value: protocol.Float(i)})
	}
	r.wantPoints(fmt.Sprint(points))
	contains(t, string(r.all.Log), log)
}

func TestProgressBars(t *testing.T) {
	r := newRig(t, `bar() { printf '\rEpoch %s: 50%%|# | 1/2 [00:01<00:01, 2it/s, loss=%s]' $1 $2 >&2; }
		bar 1 0.9; echo 'acc 0.5'; bar 2 n/a; echo 'ablate: {"step": 2, "a": 1}'; bar 2 0.7; echo 'ablate: {"step": 2, "b": 1}'; echo >&2`)
	r.program.Patterns = map[string]string{"step": `Epoch (\d+)`, "loss": `loss[=:] *(\S+)`, "acc": `^acc (\S+)`}
	r.run(protocol.Done)
	r.wantPoints("[{1 loss 0.9} {1 acc 0.5} {2 a 1} {2 loss 0.7} {2 b 1}]")
	if log := string(r.all.Log); strings.Count(log, "Epoch 2") != 1 || strings.Contains(log, "ablate: ") {
		t.Errorf("the log:\n%s", log)
	}
}

func TestATraceIsNoReport(t *testing.T) {
	r := newRig(t, `set -x; echo 'ablate: {"a": 1}'; line='ablate: {"a": 2}'; printf 'ablate: {"a": %d}\n' 3; echo ablate: True`)
	r.run(protocol.Done)
	r.wantPoints("[{1 a 1} {2 a 3}]")
}

func TestLargeReports(t *testing.T) {
	r := newRig(t, `printf 'ablate: {"all": [%s0], "loss": 1}\n' "$(yes 0, | head -n 1000000 | tr -d '\n')"
		printf 'ablate: {"class": {%s"last": 0}, "top": 2}\n' "$(seq -f '"%g": 0,' 20000 | tr -d '\n')"`)
	var texts []protocol.Text
	r.answer = func(b protocol.Batch) (protocol.Verdict, error) {
		texts = append(texts, b.Texts...)
		return protocol.Continue, nil
	}
	r.run(protocol.Done)
	if got := fmt.Sprint(r.all.Points[:2], texts); got != `[{1 loss 1} {2 top 2}] [{1 all "(left out: over 64 KiB)"}]` || len(r.all.Points) != mostNames-1 {
		t.Errorf("%d points: %s", len(r.all.Points), got)
	}
}

func TestSecretsAreReplaced(t *testing.T) {
	var kept []byte
	l := log{keep: func(text []byte) { kept = append(kept, text...) }}
	l.setSecrets(map[string]string{`s3"cret`: "${envvar:KEY}", "first line\nsecond line": "${envvar:PEM}", "envvar": "${envvar:ODD}", "1": "${envvar:N}"})
	l.add([]byte(`1 s3"cret "s3\"cret" ?key=s3%22cret`))
	l.add([]byte(l.hide("second line")))
	if want := "1 ${envvar:KEY} \"${envvar:KEY}\" ?key=${envvar:KEY}\n${envvar:PEM}\n"; string(kept) != want {
		t.Errorf("kept %q", kept)
	}
}

func TestWaitingForInputEndsAndCheckpointsStillWait(t *testing.T) {
	if _, err := os.Stat("/proc/self/syscall"); err != nil {
		t.Skipf("%s does not show what a process waits for", runtime.GOOS)
	}
	r := newRig(t, `(while echo chatter; do sleep 0.2; done) & printf 'Password: '; read password && exit 1
		cat; `+handshake+` [ "$ok" = ok ] && echo 'ablate: {"a": 1}'`)
	r.run(protocol.Done)
	r.wantPoints("[{1 a 1}]")
	if log := string(r.all.Log); strings.Contains(log, "\x00") {
		t.Errorf("the log: %.200q", log)
	}
}

func TestASignalToTheGroupInterrupts(t *testing.T) {
	const leave = `trap '' TERM; ` + handshake + ` exit 0`
	for name, script := range map[string]string{
		"it leaves with 0":     `trap 'exit 0' TERM; eval "$1"`,
		"it dies":              `eval "$1"`,
		"its shell dies first": `sh -c 'trap "sleep 1; eval \"\$0\"" TERM; eval "$1"' "$0" "$1"; true`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, script)
			r.program.Template = append(r.program.Template, leave,
				`echo "ablate: {\"parent\": $PPID, \"self\": $$}"; while :; do sleep 0.1; done`)
			r.answer = func(b protocol.Batch) (protocol.Verdict, error) {
				if len(b.Points) == 2 {
					group, _ := syscall.Getpgid(int(b.Points[1].Value))
					if group <= 1 || group == syscall.Getpgrp() || syscall.Kill(-group, syscall.SIGTERM) != nil {
						t.Errorf("the program's group is %d", group)
					}
				}
				return protocol.Continue, nil
			}
			r.run(protocol.Lost, "signal from outside")
			if name == "its shell dies first" && len(r.all.Checkpoints) != 1 {
				t.Errorf("checkpoints: %v", r.all.Checkpoints)
			}
		})
	}
}

func TestAProgramThatSignalsItsOwnGroup(t *testing.T) {
	const steps = `cd "$ABLATE_CHECKPOINT_DIR"; n=$(cat n 2>/dev/null || echo 0); while [ $n -lt 6 ]; do
		n=$((n+1)); echo $n >n; echo "ablate: {\"n\": $n, \"checkpoint\": true}"; read ok; eval "$0"; done;`
	for name, c := range map[string]struct {
		script, each string
		outcome      protocol.Outcome
	}{
		"to clean up":             {`trap 'kill 0' EXIT;` + steps, ":", protocol.Done},
		"to clean up, unharmed":   {steps + `trap '' TERM; kill 0`, ":", protocol.Done},
		"to clean up on an error": {`trap 'kill 0' EXIT;` + steps + `echo "KeyError: 'x'"; exit 1`, ":", protocol.Failed},
		"and stops early":         {steps, `[ $n != 2 -a $n != 4 ] || kill 0`, protocol.Done},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.script)
			r.program.Template = append(r.program.Template, c.each)
			r.run(c.outcome)
			r.wantPoints("[{1 n 1} {2 n 2} {3 n 3} {4 n 4} {5 n 5} {6 n 6}]")
		})
	}
}

func TestOnlyTheFirstTrialThatCleansUpRunsTwice(t *testing.T) {
	r := newRig(t, `trap 'kill 0' EXIT; sleep 0.5; echo 'ablate: {"a": 1}'`)
	for _, runs := range []int{2, 1} {
		r.run(protocol.Done)
		if len(r.all.Points) != runs {
			t.Errorf("%d runs, not %d", len(r.all.Points), runs)
		}
	}
}

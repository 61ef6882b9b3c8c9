package activities

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ablate/internal/protocol"
	"ablate/internal/slots"
)

func TestEnvironment(t *testing.T) {
	r := newRig(t, `echo "$ABLATE_PARAMS $ABLATE_TRIAL $ABLATE_SEED $CUDA_VISIBLE_DEVICES $ABLATE_THREADS $PYTHONUNBUFFERED"
		cat "$WANDB_SWEEP_PARAM_PATH" "$0"; test "$MASTER_PORT" -gt 1023 && touch here`)
	r.program.Template = append(r.program.Template, "${args_json_file}")
	r.assignment.Params = []byte(`{"lr":1e-05,"on":"no","net":{"sizes":[1,2.0,null,true]}}`)
	r.definition.GPUs, r.slots = 2, []slots.Slot{{Device: "cuda:0", GPU: "3"}, {Device: "cuda:1", GPU: "5"}, {Device: "cuda:2", GPU: "6"}}
	r.run(protocol.Done)
	contains(t, string(r.all.Log), string(r.assignment.Params)+" trial 7 3,5 2 1\n", `"wandb_version": 1
"lr":
    "value": 1.0e-05
"on":
    "value": "no"
"net":
    "value":
        "sizes":
            - 1
            - 2.0
            - null
            - true
`+string(r.assignment.Params))
	check(t, os.Remove(filepath.Join(r.definition.Dir, "here")))
}

func TestReportsAndLog(t *testing.T) {
	r := newRig(t, `echo 'ablate: {"a": 1}'; printf ' 1%%\r50%%\r99%%\rdone\r\n\nablate: {"a": NaN}\r\n'
		echo 'ablate: {"step": 10, "a": -Infinity}'; echo 'ablate: {"checkpoint": true}'; read ok
		printf 'ablate: {"a": 4}\nthe end'`)
	r.run(protocol.Done)
	r.wantPoints("[{1 a 1} {2 a NaN} {10 a -Inf} {11 a 4}]")
	if log := string(r.all.Log); log != "done\n\nthe end\n" || r.all.Checkpoints[0].Step != 10 || r.all.Step != 11 {
		t.Errorf("log %q, checkpoints %v, step %d", log, r.all.Checkpoints, r.all.Step)
	}
}

func TestPatternsReadBothStreams(t *testing.T) {
	r := newRig(t, `echo 'INFO Epoch 4' >&2; echo 'INFO loss=0.5' >&2`)
	r.program.Patterns = map[string]string{"step": `Epoch (\d+)`, "loss": `loss=(\S+)`}
	r.run(protocol.Done)
	r.wantPoints("[{4 loss 0.5}]")
	contains(t, string(r.all.Log), "loss=0.5")
}

func TestColoursAreLookedThrough(t *testing.T) {
	r := newRig(t, `printf '\033[32mablate: {"a": 1, "checkpoint": true}\033(B\033[m\n'; read ok; printf 'loss: \033[1;36m0.5\033[0m\n'`)
	r.program.Patterns = map[string]string{"loss": `loss: (\S+)`}
	r.run(protocol.Done)
	r.wantPoints("[{1 a 1} {2 loss 0.5}]")
}

func TestMedia(t *testing.T) {
	r := newRig(t, `printf '\211PNG\r\n\032\n' >a.png; echo '<svg/>' >b.png; echo 'ablate: {"step": 2, "media": {"a": "a.png", "b": "b.png"}}'`)
	r.run(protocol.Done)
	if m := r.all.Media; len(m) != 1 || m[0].MIME != "image/png" || m[0].Step != 2 || r.read("a.png") == "" {
		t.Errorf("media: %v", m)
	}
	contains(t, string(r.all.Log), "b of step 2 is left out")
}

func TestFailuresNameTheirCause(t *testing.T) {
	for script, want := range map[string]protocol.End{
		`echo ValueError >&2; exit 3`:                  {Outcome: protocol.Failed, Error: "exit status 3: ValueError"},
		`echo last words; kill -9 $$`:                  {Outcome: protocol.Failed, Error: "lack of memory\nlast words"},
		`echo KeyError: 3 >&2; echo bye; exit 3`:       {Outcome: protocol.Failed, Error: "exit status 3: KeyError: 3"},
		`printf 'ablate: {"loss": 1}\nablate: {"loss'`: {Outcome: protocol.Incurable, Error: "breaks off"},
		`echo 'ablate: {"loss": "0.3"}'`:               {Outcome: protocol.Incurable, Error: "loss is reported as a text"},
		`kill -SEGV $$`:                                {Outcome: protocol.Failed, Error: "SIGSEGV"},
		`echo "ablate: {'loss': 1}"; sleep 600`:        {Outcome: protocol.Incurable, Error: "json.dumps(...)\nablate: {'loss': 1}"},
		`echo 'ablate: {"los": 1}'`:                    {Outcome: protocol.Incurable, Error: "never reported the sweep's metric loss: it reported los"},
		`true`:                                         {Outcome: protocol.Incurable, Error: "print lines such as"},
		`kill -9 $PPID; sleep 600`:                     {Outcome: protocol.Lost, Error: "watched the trial was killed"},
		`rmdir $ABLATE_CHECKPOINT_DIR; ` + handshake:   {Outcome: protocol.Incurable, Error: "cannot be read"},
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t, script)
			r.definition.Metric = "loss"
			r.run(want.Outcome, want.Error)
		})
	}
}

func TestMissingPrograms(t *testing.T) {
	for template, want := range map[string]string{
		"${env} no-such-program":      "no-such-program is not on PATH",
		"./train.sh":                  "not executable",
		"train.sh":                    "write ./train.sh",
		"./bare.sh":                   "needs a first line such as #!/bin/sh",
		"./windows.sh":                "Windows line ends",
		"./other.sh":                  "other.sh is not there",
		"sh ${envvar:ABLATE_NOT_SET}": "ABLATE_NOT_SET is not set",
	} {
		t.Run(template, func(t *testing.T) {
			r := newRig(t, "")
			r.program.Template = strings.Fields(template)
			check(t, os.WriteFile(filepath.Join(r.definition.Dir, "train.sh"), nil, 0o644))
			syscall.ForkLock.RLock() // a fork would keep the files open for writing
			err := errors.Join(os.WriteFile(filepath.Join(r.definition.Dir, "bare.sh"), []byte("true\n"), 0o755),
				os.WriteFile(filepath.Join(r.definition.Dir, "windows.sh"), []byte("#!/bin/sh\r\n"), 0o755))
			syscall.ForkLock.RUnlock()
			check(t, err)
			r.run(protocol.Unstartable, want)
		})
	}
}

func TestTimeout(t *testing.T) {
	r := newRig(t, `sleep 600`)
	r.definition.Timeout = 300 * time.Millisecond
	r.run(protocol.Failed, "timed out after 300ms")
}

const handshake = `echo 'ablate: {"checkpoint": true}'; read ok;`

// counter goes three steps further in each attempt.
const counter = `cd "$ABLATE_CHECKPOINT_DIR"; n=$(cat n 2>/dev/null); for i in 1 2 3; do
	n=$((n+1)); echo $n >n; echo "ablate: {\"n\": $n, \"checkpoint\": true}"; read ok; echo spoilt >n; done`

func TestResumeFromTheNewestSoundCheckpoint(t *testing.T) {
	r := newRig(t, counter)
	r.run(protocol.Done)
	r.next()
	newest := r.assignment.Checkpoints[0].Key
	check(t, os.Truncate(filepath.Join(r.store, newest), 1000))
	r.run(protocol.Done)
	r.wantPoints("[{3 n 3} {4 n 4} {5 n 5}]")
	if start := r.all.Start; start.From.Step != 2 || len(start.Damaged) != 1 || start.Damaged[0] != newest {
		t.Errorf("started from %+v", start)
	}
}

func TestTrainingGoesOnWhileTheSchedulerIsAway(t *testing.T) {
	r := newRig(t, `echo 'ablate: {"checkpoint": true}'; read ok; echo 'ablate: {"step": 0, "checkpoint": true, "best": true}'; read ok
		(`+counter+`); echo >finished`)
	r.answer = func(protocol.Batch) (protocol.Verdict, error) {
		if r.read("finished") == "" {
			return "", errors.New("away")
		}
		return protocol.Continue, nil
	}
	r.run(protocol.Done)
	r.wantPoints("[{1 n 1} {2 n 2} {3 n 3}]")
	files, _ := os.ReadDir(filepath.Join(r.store, "trial"))
	kept := r.all.Checkpoints
	last := kept[len(kept)-3:] // the very first stays too, if it was already on its way
	if len(files) != len(kept) || len(kept) > 4 || !last[0].Best || last[1].Step != 2 {
		t.Errorf("kept %v, in the files %v", kept, files)
	}
}

func TestAProgramInAShellCanCheckpointWhenSuspended(t *testing.T) {
	r := newRig(t, `sh -c "$0"; true`)
	r.program.Template = append(r.program.Template,
		`leave() { sleep 1; `+handshake+` exit 0; }; trap leave TERM; echo 'ablate: {"a": 1}'; while sleep 0.1; do :; done`)
	r.onceReported(protocol.Suspend)
	r.run(protocol.HandedBack)
	if len(r.all.Checkpoints) != 1 {
		t.Errorf("checkpoints: %v", r.all.Checkpoints)
	}
}

func TestLeavingWithZeroWhenDrainedIsNotDone(t *testing.T) {
	r := newRig(t, `trap 'exit 0' TERM; echo 'ablate: {"a": 1}'; while sleep 0.1; do :; done`)
	r.answer = func(b protocol.Batch) (protocol.Verdict, error) {
		if len(b.Points) > 0 {
			r.drain()
		}
		return protocol.Continue, nil
	}
	r.run(protocol.HandedBack)
}

func TestNoProcessOutlivesItsTrial(t *testing.T) {
	const family = `trap '' TERM; sleep 600 & echo $! >>pids; (sleep 600 & echo $! >>pids)
		if command -v setsid; then setsid sh -c 'sleep 600 & echo $! >>pids'; fi; echo 'ablate: {"a": 1}';`
	for outcome, rest := range map[protocol.Outcome]string{protocol.Done: "", protocol.Stopped: "wait"} {
		t.Run(string(outcome), func(t *testing.T) {
			r := newRig(t, family+rest)
			if outcome == protocol.Stopped {
				r.onceReported(protocol.Stop)
			}
			r.run(outcome)
			pids := strings.Fields(r.read("pids"))
			for _, text := range pids {
				if pid, _ := strconv.Atoi(text); syscall.Kill(pid, 0) == nil {
					t.Errorf("process %d is still there", pid)
				}
			}
			if len(pids) < 2 {
				t.Errorf("started only %v", pids)
			}
		})
	}
}

func TestFloodsAreBatchedAndCapped(t *testing.T) {
	r := newRig(t, `yes 'ablate: {"a": 1}' | head -n 50000; echo first; head -c 3000000 /dev/zero; yes 0123456789 | head -n 200000; echo last`)
	r.run(protocol.Done)
	log := string(r.all.Log)
	if len(r.all.Points) != 50000 || len(log) > logHead+logTail+200 || !strings.HasPrefix(log, "first\n") || !strings.HasSuffix(log, "9\nlast\n") {
		t.Errorf("%d points, and %d bytes of log that end in %q", len(r.all.Points), len(log), log[len(log)-20:])
	}
	contains(t, log, "bytes are left out\n0123456789\n")
}

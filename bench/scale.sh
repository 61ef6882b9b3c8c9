#!/bin/bash
# Measures the coordinator on large sweeps: bench/scale.sh PATH/TO/ablate. Linux only.
set -eu
ablate=$(realpath "$1")
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"

since() { awk "BEGIN { printf \"%.1f s\", $EPOCHREALTIME - $1 }"; }
await() { until "$@"; do sleep 0.05; done; }
resident() { awk '/VmRSS/ { printf "%d", $2 / 1024 }' "/proc/$1/status"; }
# start NAME runs NAME.yaml in the background, in a home of its own.
start() {
	began=$EPOCHREALTIME
	"$ablate" run "$1.yaml" --home "$1" --slots 2 >/dev/null 2>"$1.log" &
	run=$!
}

cat >wide.yaml <<'YAML'
command: [sh, -c, 'touch started; exec sleep 60']
method: grid
parameters: {a: {min: 1, max: 1000}, b: {min: 1, max: 100}}
YAML
began=$EPOCHREALTIME
"$ablate" plan wide.yaml --home wide --format json >/dev/null
echo "100,000 trials: planned in $(since "$began")"
for when in "run" "a run that follows SIGKILL"; do
	rm -f started
	start wide
	await test -e started
	echo "100,000 trials: the first starts $(since "$began") into $when"
	kill -KILL $run
	wait $run 2>/dev/null || true
done

cat >many.yaml <<'YAML'
command: ["true"]
method: grid
parameters: {x: {min: 1, max: 10000}}
YAML
start many
for finished in 2000 4000 6000 8000 9500; do
	until grep -q "^\[$finished/" many.log; do sleep 0.25; done
	echo "10,000 trials: $finished done after $(since "$began"), in $(resident $run) MiB"
done
wait $run

cat >resumed.yaml <<'YAML'
parameters: {image_size: 64, epochs: 1, epoch_steps: 100000}
YAML
step() { "$ablate" trials resumed --home resumed --format json 2>/dev/null | sed -n 's/.*"step": *\([0-9]*\).*/\1/p'; }
past() { [ "$(step)" -gt "$1" ] 2>/dev/null; }
start resumed
await past 10
kill $run
wait $run || true
start resumed
await past "$(step)"
kill -KILL $run
wait $run 2>/dev/null || true
reached=$(step)
start resumed
await past "$reached"
echo "the built-in trainer: past where SIGKILL found it $(since "$began") after running again"
kill $run
wait $run || true

cat >long.yaml <<'YAML'
command: [sh, -c, 'for n in 1 2 3 4 5; do seq 200000 | sed "s/.*/ablate: {\"n\": &}/"; sleep 1; touch part$n; done; sleep 1']
parameters: {x: 1}
YAML
start long
for part in 1 2 3 4 5; do
	await test -e part$part
	echo "one trial: $((part * 200000)) reports, in $(resident $run) MiB"
done
wait $run

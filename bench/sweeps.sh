#!/bin/bash
# Times ablate beside Ray Tune and Optuna, on trials that each run `true`, with 2 slots:
#
#   bench/sweeps.sh PYTHON [ABLATE]
#
# PYTHON has ray and optuna (docs/programs.md). Without ABLATE, the binary is built first. ablate's times are
# those of the whole command, from a new home to the table; the peers' leave out their start-up.
set -euo pipefail

python=${1:?usage: bench/sweeps.sh PYTHON [ABLATE]}
bench=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ $# -gt 1 ]; then
	ablate=$(realpath "$2")
else
	ablate=$scratch/ablate
	go build -C "$bench/.." -o "$ablate" ./cmd/ablate
fi

# offline runs a command where only loopback exists, since Ray looks for cloud services and a route out.
offline() {
	unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' - "$@"
}

since() { awk -v start="$1" -v now="$EPOCHREALTIME" 'BEGIN { print now - start }'; }

peer() {
	offline "$python" -B "$bench/peer/sweep_bench.py" "$1" 1000 2 2>"$scratch/log" | sed -n 's/.*"trials_per_s": \([0-9.]*\).*/\1/p' ||
		{ cat "$scratch/log" >&2; return 1; }
}

# sweep NAME prints the seconds that NAME.yaml takes. ablate fails unless every trial is done.
sweep() {
	local start=$EPOCHREALTIME
	env -u TEMPORAL_ADDRESS "$ablate" run "$scratch/$1.yaml" --slots 2 --home "$scratch/$1" >/dev/null 2>"$scratch/log" ||
		{ cat "$scratch/log" >&2; return 1; }
	since "$start"
}

trials() {
	printf 'method: grid\ncommand: ["true", "${args}"]\nparameters: {x: {min: 1, max: %d}}\n' "$1" >"$scratch/true$1.yaml"
	sweep "true$1" | awk -v n="$1" '{ printf "%.1f", n / $1 }'
}

ray=$(peer ray)
optuna=$(peer optuna)
thousand=$(trials 1000)
ten_thousand=$(trials 10000)
printf '%-28s %8s trials a second\n' "Ray Tune, 1,000 trials" "$ray" "Optuna, 1,000 trials" "$optuna" \
	"ablate, 1,000 trials" "$thousand" "ablate, 10,000 trials" "$ten_thousand"
awk -v r="$ray" -v o="$optuna" -v a="$thousand" -v b="$ten_thousand" \
	'BEGIN { printf "ablate is %.1f times as fast as the faster peer, and keeps %.0f%% of that at 10,000\n", a / (r > o ? r : o), 100 * b / a }'

# A program that works for 100 microseconds between reports, and times itself.
cat >"$scratch/chatty.py" <<'END'
import json, time
start = time.perf_counter()
for step in range(1, 50_001):
    until = time.perf_counter() + 1e-4
    line = "ablate: " + json.dumps({"step": step, "loss": 1 / step})
    while time.perf_counter() < until:
        pass
    print(line)
print("ablate:", json.dumps({"rate": round(step / (time.perf_counter() - start))}))
END
printf 'command: ["%s", chatty.py]\nparameters: {x: 1}\n' "$python" >"$scratch/chatty.yaml"
rate() { sed -n 's/.*"rate": *\([0-9]*\).*/\1/p'; }
alone=$("$python" -u "$scratch/chatty.py" | tail -n 1 | rate)
sweep chatty >/dev/null
watched=$("$ablate" trials chatty --home "$scratch/chatty" --format json | rate)
echo "a program prints $alone reports a second into a bare pipe, and $watched as a trial"

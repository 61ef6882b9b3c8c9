#!/bin/bash
# Times 5,000 trivial trials of `bayes` over four parameters, beside Optuna with its fastest sampler, on 2 slots:
#
#   bench/search/rate.sh PYTHON ABLATE
#
# ablate's time is that of the whole command, from a new home to the table; Optuna's leaves out its start-up.
set -euo pipefail

ablate=${2:?usage: rate.sh PYTHON ABLATE}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/s.yaml" <<'END'
command: [printf, 'ablate: {"loss": %s}\n', "${param:a}"]
method: bayes
run_cap: 5000
metric: {name: loss}
parameters: {a: {min: 0.0, max: 1.0}, b: {min: 0.0, max: 1.0}, c: [32, 64, 128], d: [adam, sgd]}
END
start=$EPOCHREALTIME
"$ablate" run "$scratch/s.yaml" --slots 2 --home "$scratch/home" >/dev/null 2>"$scratch/log" || { tail "$scratch/log" >&2; exit 1; }
awk -v start="$start" -v now="$EPOCHREALTIME" 'BEGIN { printf "ablate: %.1f trials a second\n", 5000 / (now - start) }'
"$1" -B "$(dirname "$0")/../peer/sweep_bench.py" optuna 5000 2

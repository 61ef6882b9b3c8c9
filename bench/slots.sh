#!/bin/bash
# Times sweeps of the built-in trainer with one slot that has all the cores, and with the default slots:
#
#   bench/slots.sh ABLATE
set -euo pipefail

ablate=$(realpath "${1:?usage: bench/slots.sh ABLATE}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cores=$(nproc)
TIMEFORMAT=%1R

seconds() {
	rm -rf "$scratch/home"
	{ time env -u TEMPORAL_ADDRESS "$ablate" run "$scratch/sweep.yaml" --home "$scratch/home" "$@" >/dev/null 2>&1; } 2>&1
}

printf '%-12s %-8s %-8s %-12s %s\n' image_size steps trials 'one slot' default
while read -r size steps; do
	for trials in 1 $((cores + 1)) $((2 * cores)); do
		echo "parameters: {image_size: $size, epochs: 1, epoch_steps: $steps, validation_size: 2, seed: [$(seq -s, "$trials")]}" >"$scratch/sweep.yaml"
		one=$(seconds --slots 1)
		default=$(seconds)
		printf '%-12s %-8s %-8s %-12s %s\n' "$size" "$steps" "$trials" "$one s" "$default s"
	done
done <<'END'
64 500
256 60
END

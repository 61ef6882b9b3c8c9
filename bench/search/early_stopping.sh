#!/bin/bash
# Runs a PixInWav sweep with and without early stopping, and says what stopping saved and what it found:
#
#   bench/search/early_stopping.sh ABLATE [--set data.images=DIR --set data.audio=DIR]
set -euo pipefail

ablate=${1:?usage: early_stopping.sh ABLATE [--set KEY=VALUE]...}
shift
sweep=$(dirname "$0")/early_stopping.yaml
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each has a home of its own, or the second would share the first's finished trials.
run() {
	local home=$scratch/$1
	shift
	"$ablate" run "$sweep" --home "$home" "$@" >/dev/null 2>"$scratch/log" || { cat "$scratch/log" >&2; return 1; }
	"$ablate" trials "$sweep" --home "$home" --format json >"$home.json"
}
run early "$@"
run full --set early_terminate=null "$@"

python3 - "$scratch/full.json" "$scratch/early.json" <<'END'
import json, pathlib, sys
full, early = (sorted(json.loads(pathlib.Path(p).read_text()), key=lambda t: -t["metrics"]["val/ssim"]) for p in sys.argv[1:])
steps = [sum(t["step"] for t in trials) for trials in (full, early)]
done = [t for t in early if t["state"] == "done"]
rank = 1 + [t["id"] for t in full].index(done[0]["id"])
print(f"steps: {steps[0]} in full, {steps[1]} with early stopping, which saves {1 - steps[1] / steps[0]:.0%}")
print(f"{len(done)} of {len(early)} trials ran to their end; the best of them is number {rank} of the full sweep")
print("val/ssim of the full sweep's top three:", *(f"{t['metrics']['val/ssim']:.3f}" for t in full[:3]))
END

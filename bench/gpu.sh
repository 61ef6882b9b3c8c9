#!/bin/sh
# Times a step on this machine's GPU beside PyTorch's: bench/gpu.sh GPU_BINARY PYTHON [PARAMETER=VALUE]...
# GPU_BINARY is built from ./bench/gpu. Each of PyTorch's compiled settings takes minutes to start.
set -eu
binary=$1 python=$2
shift 2
"$binary" bench "$@"
for compile in false true; do
	for bf16 in false true; do
		"$python" -B "$(dirname "$0")/peer/bench.py" device=cuda steps=200 compile=$compile bf16=$bf16 "$@"
	done
done

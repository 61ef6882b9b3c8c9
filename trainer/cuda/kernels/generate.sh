#!/bin/sh
# Compiles the kernels to kernels.ptx and half.ptx. With --check it changes nothing, and fails unless those files match the
# sources and assemble without spills for each architecture. It needs g++ 12 or older, and nvcc 12.0.76 on PATH:
#
#   micromamba create -y -p DIR -c conda-forge cuda-version=12.0 cuda-nvcc-tools=12.0.76 cuda-nvcc-dev_linux-64 cuda-cudart-dev_linux-64
#
# That release writes PTX 8.0, which drivers from 525 on can compile.
set -eu
cd "$(dirname "$0")"
nvcc --version | grep -q 'V12\.0\.76$' || { echo "$0 needs nvcc 12.0.76" >&2; exit 1; }
toolkit=$(dirname "$(command -v nvcc)")/..
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

for module in kernels half; do
	PATH=$toolkit/nvvm/bin:$PATH nvcc --ptx --gpu-architecture compute_80 --std c++17 --fmad false --Werror all-warnings \
		--include-path "$toolkit/targets/x86_64-linux/include" --output-file "$scratch/$module.ptx" $module.cu
	if [ "${1-}" != --check ]; then
		cp "$scratch/$module.ptx" .
	elif cmp $module.ptx "$scratch/$module.ptx"; then
		for architecture in sm_80 sm_86 sm_90; do
			ptxas --gpu-name $architecture --warn-on-spills --warning-as-error --output-file /dev/null $module.ptx
		done
	else
		echo "$module.ptx does not match its sources: run $0" >&2
		exit 1
	fi
done

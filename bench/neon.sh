#!/bin/bash
# Estimates the speed of the NEON kernels without an ARM machine.
#   neon.sh loop           the hot loop's share of each core's peak, by llvm-mca 19 or later ($LLVM is its programs' suffix)
#   neon.sh step [JSON]    the instructions of a training step with those parameters, counted by qemu-aarch64
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CGO_ENABLED=0 GOARCH=arm64 QEMU_LD_PREFIX=${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu} # Debian's libc6-arm64-cross

# loop takes the product of 6 rows from a linked binary, from the target of its first backward branch to that branch.
loop() {
	local llvm=${LLVM--19} core pipes
	go test -c -o "$work/test" ./trainer/cpu/kernels
	"llvm-objdump$llvm" -d --no-show-raw-insn --disassemble-symbols=ablate/trainer/cpu/kernels.product5x0NEON.abi0 "$work/test" |
		awk -F'\t' '{ at = $1; gsub(/[ :]/, "", at); line["0x" at] = NR; text[NR] = $2 " " $3; split($3, target, " ") }
			!done && $2 == "b.ne" && target[1] in line { print "top:"; for (i = line[target[1]]; i < NR; i++) print text[i]; print "b.ne top"; done = 1 }' >"$work/loop.s"
	echo "$(grep -c fmla "$work/loop.s") of $(grep -vc '^top:' "$work/loop.s") instructions are multiply-adds"
	for core in n1:2 n2:2 v1:4 v2:4; do # with the multiply-adds that each can start in a cycle
		pipes=${core#*:} core=neoverse-${core%:*}
		"llvm-mca$llvm" -mtriple=aarch64 -mcpu="$core" -iterations=1000 "$work/loop.s" |
			awk -v core="$core" -v least=$(($(grep -c fmla "$work/loop.s") / pipes)) \
				'/^Total Cycles/ { printf "%s: %.2f cycles, %.0f%% of the peak\n", core, $3 / 1000, 100000 * least / $3 }'
	done
}

# instructions KERNELS STEPS counts a whole run, with a plugin that qemu calls for each block that it translates.
instructions() {
	ABLATE_KERNELS=$1 GOMAXPROCS=1 GOGC=off qemu-aarch64 -plugin "$work/count.so" "$work/test" -test.run '^$' -test.bench 'Step$' -test.benchtime "$2x" >"$work/$1.$2.log" 2>&1 ||
		{ cat "$work/$1.$2.log" >&2; return 1; }
	sed -n 's/^instructions //p' "$work/$1.$2.log"
}

step() {
	export ABLATE_PARAMS=${1:-}
	local kernels
	cc -shared -fPIC -O2 -o "$work/count.so" bench/neon/count.c
	go test -c -o "$work/test" ./trainer/benchmark
	for kernels in neon go; do
		instructions $kernels 1 >"$work/$kernels.1" &
		instructions $kernels 2 >"$work/$kernels.2" &
	done
	for _ in 1 2 3 4; do wait -n; done
	for kernels in neon go; do
		echo "$kernels: $(($(<"$work/$kernels.2") - $(<"$work/$kernels.1"))) instructions a step"
	done
}

case ${1:-} in
loop | step) "$@" ;;
*) echo "usage: $0 loop | step [JSON]" >&2; exit 2 ;;
esac

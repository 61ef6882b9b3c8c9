#!/bin/sh
# Writes the assembly, its declarations and its tables from the descriptions in gen/.
set -eu
cd "$(dirname "$0")/gen"
go run . -isa AVX2 -pkg kernels -out ../avx2_amd64.s -stubs ../avx2_amd64.go
go run . -isa AVX512 -pkg kernels -out ../avx512_amd64.s -stubs ../avx512_amd64.go
go run . -isa NEON -pkg kernels -out /dev/null -stubs ../neon_arm64.go # and ../neon_arm64.s, in place of avo's x86
# Out of registers, avo quietly uses the upper 16, which a processor with only AVX2 lacks.
! grep -nE '\b[XYZ](1[6-9]|2[0-9]|3[01])\b' ../avx2_amd64.s

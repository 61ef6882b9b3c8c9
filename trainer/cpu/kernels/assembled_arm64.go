//go:build !purego

package kernels

// withoutDenormals is FPCR with flush-to-zero, which covers inputs and results.
const withoutDenormals = 1 << 24

// Every processor that runs Go's arm64 has NEON.
func assembled() []*Set {
	set := &Set{}
	set.useNEON()
	return []*Set{set}
}

//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

// withoutDenormals is MXCSR with all exceptions masked, flush-to-zero and denormals-are-zero.
const withoutDenormals = 0x1f80 | 0x8000 | 0x40

func assembled() (sets []*Set) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	narrow := &Set{}
	narrow.useAVX2()
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		wide := *narrow
		wide.useAVX512()
		sets = append(sets, &wide)
	}
	return append(sets, narrow)
}

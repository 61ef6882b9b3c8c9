package cpu

import "golang.org/x/sys/unix"

// adviseHuge asks for huge pages: with small ones, buffers that should fit in L2 collide in it.
func adviseHuge(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
}

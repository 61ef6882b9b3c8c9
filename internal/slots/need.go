package slots

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Need is what each trial of a sweep reserves. The zero value takes any one slot, with its GPU if it has one.
type Need struct {
	CPUs   float64 `json:",omitempty"` // 0 for the share that goes with its slots or GPUs
	Memory int64   `json:",omitempty"` // bytes
	GPUs   int     // distinct ones
	// Share is how much of each of those GPUs, up to 1. For 0 it is one slot on each.
	Share float64 `json:",omitempty"`
	NoGPU bool    `json:",omitempty"`
}

// String reads "4 core(s), 16 GiB of memory, 0.25 GPU(s)".
func (n Need) String() string {
	var parts []string
	if n.CPUs > 0 {
		parts = append(parts, fmt.Sprintf("%g core(s)", n.CPUs))
	}
	if n.Memory > 0 {
		parts = append(parts, humanize.IBytes(uint64(n.Memory))+" of memory")
	}
	if n.Share > 0 && n.Share < 1 {
		parts = append(parts, fmt.Sprintf("%g of a GPU", n.Share))
	} else if n.GPUs > 0 {
		parts = append(parts, fmt.Sprintf("%d GPU(s)", n.GPUs))
	}
	return strings.Join(parts, ", ")
}

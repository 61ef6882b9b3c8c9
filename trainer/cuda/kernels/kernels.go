// Package kernels holds the CUDA sources, and the PTX that generate.sh makes of them.
package kernels

import _ "embed"

// PTX is for compute capability 8.0 and up.
//
//go:embed kernels.ptx
var PTX string

// Every kernel, but those of half.cu. generate.sh compiles this file to kernels.ptx, and the emulator compiles it for the host.
//
// No kernel uses atomics, and work is cut up by its shape alone, so the order of every sum is fixed.
// A product and a sum are fused only where fmaf says so.
#ifdef __CUDACC__
#include "hardware.cuh"
#endif

#include "fused_backward.cuh"
#include "learning.cuh"
#include "pictures.cuh"
#include "polar.cuh"
#include "planar.cuh"
#include "pooled.cuh"
#include "pooled_backward.cuh"
#include "softdtw.cuh"
#include "sounds.cuh"
#include "sums.cuh"
#include "thin.cuh"
#include "transforms.cuh"
#include "wide.cuh"

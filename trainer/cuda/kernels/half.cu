// The tensor cores' kernels again, for `precision: half`. They are a module of their own, which no other trial loads.
#ifdef __CUDACC__
#include "hardware.cuh"
#endif

#define HALF_PRECISION
#include "pooled.cuh"
#include "wide.cuh"

// All that the kernels ask of a GPU beyond plain C++. The emulator has its own version of this file.
#pragma once

#include <cuda_fp16.h>

#define DEVICE __device__ __forceinline__

// A kernel has at most that many threads to a block, and few enough registers for that many blocks to share a multiprocessor.
#define KERNEL(name, threads, blocks, ...) extern "C" __global__ void __launch_bounds__(threads, blocks) name(__VA_ARGS__)

// The block's one T in shared memory.
template <class T>
DEVICE T& shared() {
  __shared__ T value;
  return value;
}

// The same, in the memory that the launch asks for. Only that may exceed 48 KiB.
template <class T>
DEVICE T& large_shared() {
  extern __shared__ uint4 launch_memory[];
  return *reinterpret_cast<T*>(launch_memory);
}

// Starts a copy from global to shared memory.
DEVICE void copy_soon(uint4* to, const uint4* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(to))), "l"(__cvta_generic_to_global(from))
               : "memory");
}

// Waits for this thread's copies.
DEVICE void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Rounds to float16, with the first value in the low half.
DEVICE unsigned pack_halves(float low, float high) {
  __half2_raw pair = __floats2half2_rn(low, high);
  return pair.x | unsigned(pair.y) << 16;
}

DEVICE float2 unpack_halves(unsigned bits) {
  return make_float2(__half2float(__ushort_as_half(bits & 0xffff)), __half2float(__ushort_as_half(bits >> 16)));
}

// The rest is done by all 32 lanes of a warp together.

// Orders the lanes' use of shared memory.
DEVICE void sync_warp() { __syncwarp(); }

DEVICE int from_lane(int value, int lane) { return __shfl_sync(~0u, value, lane); }

DEVICE unsigned warp_max(unsigned value) { return __reduce_max_sync(~0u, value); }

// Gets the values of the lane whose number differs from this one's in the bits of mask.
template <class T, int N>
DEVICE void exchange(T (&theirs)[N], const T (&mine)[N], int mask) {
#pragma unroll
  for (int i = 0; i < N; i++) theirs[i] = __shfl_xor_sync(~0u, mine[i], mask);
}

// c[m][n] += a[m] · b[n] on tensor cores, for tiles of 16×16 and 16×8 in float16. With g = lane / 4 and t = lane % 4:
//   a[i] is row g + 8·(i % 2), columns 2t + 8·(i / 2) and the next;
//   b[i] is column g, rows 2t + 8i and the next;
//   c[i] is row g + 8·(i / 2), column 2t + i % 2.
template <int M, int N>
DEVICE void multiply_halves(float (&c)[M][N][4], const unsigned (&a)[M][4], const unsigned (&b)[N][2]) {
#pragma unroll
  for (int m = 0; m < M; m++)
#pragma unroll
    for (int n = 0; n < N; n++)
      asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+f"(c[m][n][0]), "+f"(c[m][n][1]), "+f"(c[m][n][2]), "+f"(c[m][n][3])
                   : "r"(a[m][0]), "r"(a[m][1]), "r"(a[m][2]), "r"(a[m][3]), "r"(b[n][0]), "r"(b[n][1]));
}

// The same for tiles of 16×8 and 8×8 in TF32, a float without its last 13 bits:
//   a[i] is row g + 8·(i % 2), column t + 4·(i / 2);
//   b[i] is column g, row t + 4i.
template <int M, int N>
DEVICE void multiply_tf32(float (&c)[M][N][4], const unsigned (&a)[M][4], const unsigned (&b)[N][2]) {
#pragma unroll
  for (int m = 0; m < M; m++)
#pragma unroll
    for (int n = 0; n < N; n++)
      asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                   : "+f"(c[m][n][0]), "+f"(c[m][n][1]), "+f"(c[m][n][2]), "+f"(c[m][n][3])
                   : "r"(a[m][0]), "r"(a[m][1]), "r"(a[m][2]), "r"(a[m][3]), "r"(b[n][0]), "r"(b[n][1]));
}

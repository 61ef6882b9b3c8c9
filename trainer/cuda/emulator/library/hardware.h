// The host's version of kernels/hardware.cuh, and of what the kernels use of CUDA's own language.
// The tensor cores' layouts are written here by the formulas of the PTX ISA's section on mma.
#pragma once

#include <math.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "threads.h"

using std::max;
using std::min;

struct alignas(8) float2 { float x, y; };
struct alignas(8) int2 { int x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(16) uint4 { unsigned x, y, z, w; };

#define DEVICE inline __attribute__((always_inline))

// Unlike std::bit_cast, it is inlined into functions that turn the sanitizer off.
template <class To, class From>
DEVICE To bits_as(From value) { return __builtin_bit_cast(To, value); }

DEVICE float2 make_float2(float x, float y) { return {x, y}; }
DEVICE int2 make_int2(int x, int y) { return {x, y}; }
DEVICE float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
DEVICE uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
DEVICE unsigned __float_as_uint(float x) { return bits_as<unsigned>(x); }
DEVICE float __uint_as_float(unsigned x) { return bits_as<float>(x); }
DEVICE double __longlong_as_double(long long x) { return bits_as<double>(x); }

template <auto Function, class... Arguments>
bool declare(const char* name, unsigned threads, void (*)(Arguments...)) {
  auto run = [](void** arguments) {
    [&]<size_t... I>(std::index_sequence<I...>) { Function(*static_cast<Arguments*>(arguments[I])...); }(std::index_sequence_for<Arguments...>());
  };
  kernels()[name] = {name, run, {sizeof(Arguments)...}, threads};
  return true;
}

#define KERNEL(name, threads, blocks, ...)                                    \
  static void name(__VA_ARGS__);                                              \
  static const bool name##_declared = declare<name>(#name, threads, name);    \
  static void name(__VA_ARGS__)

// Each block finds it full of NaN.
template <class T>
DEVICE T& shared() {
  static T value;
  static unsigned long owner;
  if (std::exchange(owner, block_serial) != block_serial) memset(static_cast<void*>(&value), 0xff, sizeof value);
  return value;
}

template <class T>
DEVICE T& large_shared() {
  require(sizeof(T) <= launch_shared_bytes, "the launch has too little shared memory");
  return shared<T>();
}

DEVICE unsigned pack_halves(float low, float high) {
  return bits_as<unsigned short>(_Float16(low)) | unsigned(bits_as<unsigned short>(_Float16(high))) << 16;
}

DEVICE float2 unpack_halves(unsigned bits) { return {float(bits_as<_Float16>(uint16_t(bits))), float(bits_as<_Float16>(uint16_t(bits >> 16)))}; }

// Hands all lanes' operands to Operation, once they have all come.
template <auto Operation, class Lane>
DEVICE void as_warp(Lane lane) {
  meet_warp(&lane, [](void* const* lanes) { Operation(reinterpret_cast<Lane* const*>(lanes)); });
}

inline void do_nothing(int* const*) {}

DEVICE void sync_warp() { as_warp<do_nothing>(0); }

struct Broadcast {
  int &result, value, lane;
  static void run(Broadcast* const* lanes) {
    for (int i = 0; i < 32; i++) lanes[i]->result = lanes[lanes[i]->lane]->value;
  }
};

DEVICE int from_lane(int value, int lane) {
  int result;
  as_warp<Broadcast::run>(Broadcast{result, value, lane});
  return result;
}

inline void find_max(unsigned** const* lanes) {
  unsigned largest = 0;
  for (int i = 0; i < 32; i++) largest = max(largest, **lanes[i]);
  for (int i = 0; i < 32; i++) **lanes[i] = largest;
}

DEVICE unsigned warp_max(unsigned value) {
  as_warp<find_max>(&value);
  return value;
}

template <size_t Bytes>
struct Shuffle {
  void* theirs;
  const void* mine;
  int mask;
  static void run(Shuffle* const* lanes) {
    for (int i = 0; i < 32; i++) memcpy(lanes[i]->theirs, lanes[i ^ lanes[i]->mask]->mine, Bytes);
  }
};

template <class T, int N>
DEVICE void exchange(T (&theirs)[N], const T (&mine)[N], int mask) {
  as_warp<Shuffle<sizeof mine>::run>(Shuffle<sizeof mine>{theirs, mine, mask});
}

// K is 16 for float16, and 8 for TF32.
template <int M, int N, int K>
struct Product {
  float (&c)[M][N][4];
  const unsigned (&a)[M][4];
  const unsigned (&b)[N][2];

  static DEVICE float tf32(unsigned bits) { return __uint_as_float(bits & 0xffffe000); }

  // Tensor cores cut their sums short, where all other arithmetic rounds to the nearest.
  static DEVICE float add_toward_zero(float a, float b) { return __longlong_as_double(bits_as<long long>(double(a) + b) & -(1ll << 29)); }

  __attribute__((no_sanitize("alignment", "bounds"))) static void run(Product* const* lanes) {
    // Column 8n + 2t + i of B is kept at [t][n][i], so that each lane's results lie side by side.
    alignas(64) float a[M][16][K], b[K][4][N][2];
    for (int lane = 0; lane < 32; lane++) {
      int group = lane >> 2, in_group = lane % 4;
      const Product& p = *lanes[lane];
      for (int m = 0; m < M; m++)
        for (int i = 0; i < 4; i++) {
          float* row = a[m][group + i % 2 * 8];
          if constexpr (K == 16) {
            float2 pair = unpack_halves(p.a[m][i]);
            row[in_group * 2 + i / 2 * 8] = pair.x, row[in_group * 2 + i / 2 * 8 + 1] = pair.y;
          } else {
            row[in_group + i / 2 * 4] = tf32(p.a[m][i]);
          }
        }
      for (int n = 0; n < N; n++)
        for (int i = 0; i < 2; i++) {
          float* column = &b[0][group / 2][n][group % 2];
          if constexpr (K == 16) {
            float2 pair = unpack_halves(p.b[n][i]);
            column[(in_group * 2 + i * 8) * 8 * N] = pair.x, column[(in_group * 2 + i * 8 + 1) * 8 * N] = pair.y;
          } else {
            column[(in_group + i * 4) * 8 * N] = tf32(p.b[n][i]);
          }
        }
    }
    for (int m = 0; m < M; m++)
      for (int group = 0; group < 8; group++) {
        alignas(64) float upper[8 * N] = {}, lower[8 * N] = {};
#pragma omp simd
        for (int j = 0; j < 8 * N; j++)
#pragma GCC unroll 16
          for (int k = 0; k < K; k++) {
            upper[j] = fmaf(a[m][group][k], (&b[k][0][0][0])[j], upper[j]);
            lower[j] = fmaf(a[m][group + 8][k], (&b[k][0][0][0])[j], lower[j]);
          }
        alignas(64) float sums[4][4 * N];
#pragma omp simd
        for (int j = 0; j < 4 * N; j++) {
          float* to = sums[0] + 4 * j;
          to[0] = upper[2 * j], to[1] = upper[2 * j + 1], to[2] = lower[2 * j], to[3] = lower[2 * j + 1];
        }
        for (int in_group = 0; in_group < 4; in_group++) {
          float* __restrict c = lanes[4 * group + in_group]->c[m][0];
#pragma omp simd
          for (int i = 0; i < 4 * N; i++) c[i] = add_toward_zero(c[i], sums[in_group][i]);
        }
      }
  }
};

template <int M, int N>
DEVICE void multiply_halves(float (&c)[M][N][4], const unsigned (&a)[M][4], const unsigned (&b)[N][2]) {
  as_warp<Product<M, N, 16>::run>(Product<M, N, 16>{c, a, b});
}

template <int M, int N>
DEVICE void multiply_tf32(float (&c)[M][N][4], const unsigned (&a)[M][4], const unsigned (&b)[N][2]) {
  as_warp<Product<M, N, 8>::run>(Product<M, N, 8>{c, a, b});
}

// A block's product of two matrices on tensor cores, with the accuracy of float32.
//
// Each value is split into two of TF32, high and low, and a product is high·high + high·low + low·high.
#pragma once

#include "layer.cuh"

constexpr int kTile = 64;   // rows and columns of the result
constexpr int kDepth = 32;  // of one step

// One step of an operand in shared memory: kTile lines of kDepth values. Deep says that the values of a line lie side
// by side in global memory; otherwise those of one depth do. The padding spreads a fragment's loads over all banks.
template <bool Deep>
struct Panel {
  static constexpr int kSize = kTile * (kDepth + 4);
  static_assert(kSize == kDepth * (kTile + 8));
  static DEVICE int at(int line, int depth) { return Deep ? line * (kDepth + 4) + depth : depth * (kTile + 8) + line; }
  // Where this thread's two fours start.
  static DEVICE int line(int j) { return Deep ? threadIdx.x / 8 + 32 * j : threadIdx.x % 16 * 4; }
  static DEVICE int depth(int j) { return Deep ? threadIdx.x % 8 * 4 : threadIdx.x / 16 + 16 * j; }
};

// Four values on their way from global memory. The gate is applied late, so that nothing waits for the loads.
struct Fetched {
  float4 values = splat(0), gate = splat(1);

  DEVICE void from_gradient(const Image& image, int channel, int y, int x) {
    if (channel >= image.channels || !image.has(y, x)) return;
    int i = (y * image.width + x) * image.channels + channel;
    values = load4(image.values + i), gate = load4(image.gate + i);
  }

  DEVICE void from_images(const Image& first, const Image& second, int channel, int y, int x) {
    bool later = channel >= first.channels;
    int channels = later ? second.channels : first.channels, own = later ? channel - first.channels : channel;
    if (own < channels && first.has(y, x)) values = load4((later ? second.values : first.values) + ((y * first.width + x) * channels + own));
  }
};

DEVICE void split_tf32(float x, unsigned& high, unsigned& low) {
  constexpr unsigned kKept = 0xffffe000;
  high = (__float_as_uint(x) + 0x1000) & kKept;
  low = __float_as_uint(x - __uint_as_float(high)) & kKept;
}

struct ProductMemory {
  alignas(16) float panels[2][2 * Panel<true>::kSize];  // two steps of A and B; at the end, two halves of the result
};

// fetch(a, b) gets this thread's fours of A and of B for the next step. store(row, column, values) takes four columns of the result.
// Each warp makes a quarter of the tile, from half of the depth.
template <bool DeepA, bool DeepB, class Fetch, class Store>
DEVICE void block_product(int steps, Fetch fetch, Store store) {
  using A = Panel<DeepA>;
  using B = Panel<DeepB>;
  auto& panels = shared<ProductMemory>().panels;
  int warp = threadIdx.x / 32, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  int top = warp % 2 * 32, left = warp / 2 % 2 * 32, half = warp / 4;
  // Tensor cores round their sums toward zero, so the small terms are kept out of the large sum.
  float large[2][4][4] = {}, small[2][4][4] = {};

  for (int step = -1; step < steps; step++) {
    Fetched next_a[2], next_b[2];
    if (step + 1 < steps) fetch(next_a, next_b);
    if (step >= 0) {
      const float *a = panels[step % 2], *b = a + A::kSize;
#pragma unroll 1  // or two blocks would not fit the registers
      for (int k = 0; k < kDepth / 2; k += 8) {
        int depth = half * kDepth / 2 + k + t;
        unsigned a_high[2][4], a_low[2][4], b_high[4][2], b_low[4][2];
#pragma unroll
        for (int i = 0; i < 8; i++) {
          split_tf32(a[A::at(top + i / 4 * 16 + i % 2 * 8 + g, depth + i % 4 / 2 * 4)], a_high[i / 4][i % 4], a_low[i / 4][i % 4]);
          split_tf32(b[B::at(left + i / 2 * 8 + g, depth + i % 2 * 4)], b_high[i / 2][i % 2], b_low[i / 2][i % 2]);
        }
        multiply_tf32(small, a_low, b_high);
        multiply_tf32(large, a_high, b_high);
        multiply_tf32(small, a_high, b_low);
      }
    }
    float *a = panels[(step + 1) % 2], *b = a + A::kSize;
#pragma unroll
    for (int j = 0; j < 2; j++) {
      store4(a + A::at(A::line(j), A::depth(j)), gated(next_a[j].values, next_a[j].gate));
      store4(b + B::at(B::line(j), B::depth(j)), gated(next_b[j].values, next_b[j].gate));
    }
    __syncthreads();
  }

  constexpr int kPitch = kTile + 8;
#pragma unroll
  for (int i = 0; i < 32; i++) {
    int m = i / 16, n = i / 4 % 4, r = i % 4;
    panels[half][(top + 16 * m + r / 2 * 8 + g) * kPitch + left + 8 * n + 2 * t + r % 2] = large[m][n][r] + small[m][n][r];
  }
  __syncthreads();
  for (int row = threadIdx.x / 16, column = threadIdx.x % 16 * 4; row < kTile; row += kBlock / 16)
    store(row, column, load4(panels[0] + row * kPitch + column) + load4(panels[1] + row * kPitch + column));
}

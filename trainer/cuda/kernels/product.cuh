// Products of two matrices on tensor cores, with the accuracy of float32.
//
// Each value is split into two of TF32, high and low, and a product is high·high + high·low + low·high. Half precision has only the first.
// The matrices are small, so the time goes to waiting for memory. Hence warps share a tile's depth, and each loads its operands itself.
#pragma once

#include "layer.cuh"
#include "precision.cuh"

constexpr int kTile = 32;   // rows and columns of the result
constexpr int kDepth = 16;  // of one step
constexpr int kWarps = kBlock / 32;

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

// A lane's share of one step of an operand: four lines of the tile, at four depths. Deep says that the values of a line lie side
// by side in memory; otherwise those of one depth do. Lines and depths may come in any order, so either way they are four fours.
template <bool Deep>
struct Operand {
  Fetched fours[4];

  // Line i of the lanes 4g to 4g + 3.
  static DEVICE int line_of(int g, int i) { return Deep ? g + 8 * i : 4 * g + i; }
  // Where this lane's four j starts.
  static DEVICE int line(int j) { return line_of(threadIdx.x % 32 / 4, Deep ? j : 0); }
  static DEVICE int depth(int j) { return threadIdx.x % 4 * 4 + (Deep ? 0 : j); }

  DEVICE void split(int line, int depth, unsigned& high, unsigned& low) const {
    constexpr unsigned kKept = 0xffffe000;
    const Fetched& four = fours[Deep ? line : depth];
    float x = component(gated(four.values, four.gate), Deep ? depth : line);
    high = (__float_as_uint(x) + 0x1000) & kKept;
    low = __float_as_uint(x - __uint_as_float(high));  // tensor cores pass over its last bits
  }
};

struct ProductMemory {
  alignas(16) float of[kWarps][kTile][kTile + 4];
};

// Each run of `ways` warps makes one tile, and takes its steps in turn. fetch(step, a, b) gets the lane's share of a step.
// store(row, column, values) takes four columns of the result.
template <bool DeepA, bool DeepB, class Fetch, class Store>
DEVICE void tile_product(int ways, int steps, Fetch fetch, Store store) {
  using A = Operand<DeepA>;
  using B = Operand<DeepB>;
  int warp = threadIdx.x / 32, way = warp & (ways - 1), lane = threadIdx.x % 32;
  float sums[2][4][4] = {};
#pragma unroll 1
  for (int step = way; step < steps; step += ways) {
    A a;
    B b;
    fetch(step, a, b);
    float part[2][4][4] = {};  // tensor cores round toward zero, which would bias a long sum
#pragma unroll
    for (int depth = 0; depth < 4; depth += 2) {
      unsigned a_high[2][4], a_low[2][4], b_high[4][2], b_low[4][2];
#pragma unroll
      for (int i = 0; i < 8; i++) {
        int line = i / 2, deeper = i % 2, place = line % 2 + 2 * deeper;
        a.split(line, depth + deeper, a_high[line / 2][place], a_low[line / 2][place]);
        b.split(line, depth + deeper, b_high[line][deeper], b_low[line][deeper]);
      }
      if constexpr (!kHalf) {
        multiply_tf32(part, a_low, b_high);
        multiply_tf32(part, a_high, b_low);
      }
      multiply_tf32(part, a_high, b_high);
    }
#pragma unroll
    for (int i = 0; i < 32; i++) sums[i / 16][i / 4 % 4][i % 4] += part[i / 16][i / 4 % 4][i % 4];
  }

  auto& parts = shared<ProductMemory>().of;
#pragma unroll
  for (int i = 0; i < 32; i++) {
    int m = i / 16, r = i / 4 % 4, n = i % 4;
    parts[warp][A::line_of(lane / 4, 2 * m + r / 2)][B::line_of(lane % 4 * 2 + r % 2, n)] = sums[m][n][r];
  }
  __syncthreads();
  for (int row = 4 * way + lane / 8, column = lane % 8 * 4; row < kTile; row += 4 * ways) {
    float4 sum = splat(0);
    for (int i = 0; i < ways; i++) sum = sum + load4(&parts[warp - way + i][row][column]);
    store(row, column, sum);
  }
}

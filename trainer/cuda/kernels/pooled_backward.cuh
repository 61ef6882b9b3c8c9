// The gradients of the pooled convolution. Only one pixel in 64 has any, so these kernels visit the winners alone.
#pragma once

#include "activations.cuh"

constexpr int kSlice = 32;  // input channels of a block; eight lanes take four each, and so read one run of memory

// A block works out the activations of three windows at once, and a thread half a row of them.
constexpr int kWindowBlock = 512, kWindows = 3, kRun = kRegion / 2;

struct WindowMemory {
  float4 activations[kWindows][kRegion * kRegion][kSlice / 4];
  float input[kWindows * kInputSide * kInputSide];
};

// Writes rows of the filter's gradient and the bias's. The grid is parts × slices × groups of 64 outputs, and a thread
// sums all taps of four inputs and one output.
template <bool Fused>
DEVICE void pooled_filter_gradient(float* rows, const Activations& a, const Image& gradient, const int* winners) {
  constexpr int kInputs = kInputSide * kInputSide;
  auto& s = shared<WindowMemory>();
  int quad = threadIdx.x % 8, in = blockIdx.y * kSlice + 4 * quad, out = blockIdx.z * 64 + threadIdx.x / 8;
  bool needed = in < a.channels && out < a.channels, loads_input = Fused && threadIdx.x < kWindows * kInputs;
  in = min(in, a.channels - 4), out = min(out, a.channels - 1);
  Channels<Fused> four(a, in);

  int windows = gradient.height * gradient.width;
  auto corner_of = [&](unsigned window) { return make_int2(window % gradient.width * kPool - 1, window / gradient.width * kPool - 1); };
  auto load_input = [&](int first) {
    int2 corner = corner_of(first + threadIdx.x / kInputs);
    return loads_input ? a.input(corner.y - 1 + threadIdx.x % kInputs / kInputSide, corner.x - 1 + threadIdx.x % kInputSide) : 0;
  };

  float4 sums[9] = {};
  float bias = 0, ahead = load_input(blockIdx.x * kWindows);
  for (int first = blockIdx.x * kWindows; first < windows; first += gridDim.x * kWindows) {
    if (loads_input) s.input[threadIdx.x] = ahead;
    __syncthreads();
    ahead = load_input(first + gridDim.x * kWindows);
    int winner[kWindows];
    float dz[kWindows];
#pragma unroll
    for (int i = 0; i < kWindows; i++) {
      int at = min(first + i, windows - 1) * a.channels + out;
      winner[i] = winners[at], dz[i] = gated(gradient.values[at], gradient.gate[at]);
    }
    if (int run = threadIdx.x / 8, i = run / (2 * kRegion); i < kWindows) {
      int y = run / 2 % kRegion, x = run % 2 * kRun;
      int2 corner = corner_of(first + i);
      float4 values[kRun];
#pragma unroll
      for (int j = 0; j < kRun; j++) values[j] = four.template at<kInputSide>(corner.y + y, corner.x + x + j, s.input + i * kInputs + y * kInputSide + x + j);
#pragma unroll
      for (int j = 0; j < kRun; j++) s.activations[i][y * kRegion + x + j][quad] = values[j];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kWindows; i++) {
      if (first + i >= windows) break;
      unsigned position = position_of(winner[i]), corner = position / kPool * kRegion + position % kPool;
      bias += dz[i];
#pragma unroll
      for (int tap = 0; tap < 9; tap++) add_scaled(sums[tap], dz[i], s.activations[i][corner + tap / 3 * kRegion + tap % 3][quad]);
    }
  }

  if (!needed) return;
  rows += blockIdx.x * (9 * a.channels + 1) * a.channels + out;
#pragma unroll
  for (int tap = 0; tap < 9; tap++) {
    float* to = rows + (tap * a.channels + in) * a.channels;
    to[0] = sums[tap].x, to[a.channels] = sums[tap].y, to[2 * a.channels] = sums[tap].z, to[3 * a.channels] = sums[tap].w;
  }
  if (in == 0) rows[9 * a.channels * a.channels] = bias;
}

KERNEL(pooled_filter_gradient_fused, kWindowBlock, 1, float* rows, Activations a, Image gradient, const int* winners) {
  pooled_filter_gradient<true>(rows, a, gradient, winners);
}

KERNEL(pooled_filter_gradient_stored, kWindowBlock, 1, float* rows, Activations a, Image gradient, const int* winners) {
  pooled_filter_gradient<false>(rows, a, gradient, winners);
}

struct alignas(8) Entry {
  float gradient;
  int weights;  // where its output's filter starts, less one tap for each column of the image before its own
};

// Each window's winners in the order of their positions, so that those on neighbouring pixels of a row are a run.
struct Ranking {
  Entry* entries;  // and one more, which may be read but is never used
  int* starts;     // of each position of each window, and one more for the end
};

// A thread takes one of n winners.
KERNEL(rank_winners, kBlock, 1, int n, Ranking ranking, Image gradient, const int* __restrict__ winners) {
  int i = thread_index(), channels = gradient.channels, window = i / channels, channel = i % channels;
  if (i >= n) return;
  auto rank = [&](int winner) {
    int before = window * channels;
    for (int c = 0; c < channels; c += 4) {
      int4 others = *reinterpret_cast<const int4*>(winners + window * channels + c);
      before += (others.x < winner) + (others.y < winner) + (others.z < winner) + (others.w < winner);
    }
    return before;
  };
  int x = window % gradient.width * kPool + position_of(winners[i]) % kPool;
  ranking.entries[rank(winners[i])] = {gradient.at(i), (9 * channel - x) * kGroup};
  for (int position = channel; position < kPool * kPool; position += channels)
    ranking.starts[window * kPool * kPool + position] = rank(winner_of(position, 0));
  if (i == 0) ranking.starts[n / channels * kPool * kPool] = n;
}

// The gradient by four channels of one pixel's activations, gathered from the winners around it.
DEVICE float4 gather_winners(const Activations& a, Ranking ranking, const float* __restrict__ by_output, unsigned y, unsigned x) {
  float4 sum = splat(0);
  for (unsigned from = max(x, 1u) - 1, to = min(x + 2, unsigned(a.width)), end; from < to; from = end) {
    end = min(to, (from | (kPool - 1)) + 1);  // of the window
    int next[3] = {}, last[3] = {};
#pragma unroll
    for (int ky = 0; ky < 3; ky++)
      if (unsigned row = y + 1 - ky; row < a.height) {
        unsigned at = row / kPool * kPool * a.width + (from / kPool * kPool + row % kPool) * kPool + from % kPool;
        next[ky] = ranking.starts[at], last[ky] = ranking.starts[at + end - from];
      }
    // The three rows' runs are walked together, so that their loads overlap.
#pragma unroll 1
    for (; next[0] < last[0] || next[1] < last[1] || next[2] < last[2]; next[0]++, next[1]++, next[2]++) {
      Entry entries[3];
      float4 weights[3];
#pragma unroll
      for (int ky = 0; ky < 3; ky++)
        if (next[ky] < last[ky]) entries[ky] = ranking.entries[next[ky]];
#pragma unroll
      for (int ky = 0; ky < 3; ky++)
        if (next[ky] < last[ky]) weights[ky] = load4(by_output + (entries[ky].weights + int(3 * ky + x + 1) * kGroup));
#pragma unroll
      for (int ky = 0; ky < 3; ky++)
        if (next[ky] < last[ky]) add_scaled(sum, entries[ky].gradient, weights[ky]);
    }
  }
  return sum;
}

// A block takes 4×8 pixels, and a warp one column of them. The grid is tiles × slices.
KERNEL(pooled_input_gradient, kBlock, 1, float* d_activations, Activations a, Ranking ranking, const float* by_output) {
  unsigned across = unsigned(a.width) / 8, x = blockIdx.x % across * 8 + threadIdx.x / 32, y = blockIdx.x / across * 4 + threadIdx.x / 8 % 4;
  if (int channel = blockIdx.y * kSlice + threadIdx.x % 8 * 4; channel < a.channels)
    store4(d_activations + (y * a.width + x) * a.channels + channel, gather_winners(a, ranking, by_output + by_output_index(a.channels, 0, 0, channel), y, x));
}

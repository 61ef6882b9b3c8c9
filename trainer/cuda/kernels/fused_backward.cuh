// The gradients of a Down block's first convolution, where that is Fused. A warp takes one window at a time, and a lane two channels.
//
// It goes down the window's rows, spreading each winner's gradient over the 3×3 activations that it read, and takes each finished
// row on through the first convolution. Those at the rim are shared with the next window; but all is linear, so each does its share.
#pragma once

#include "pooled_backward.cuh"

constexpr int kSpreadBlock = 128, kSpreadWarps = kSpreadBlock / 32;

// Moves rows up by one, and clears the last.
template <class T, int N>
DEVICE void roll(T (&rows)[3][N]) {
#pragma unroll
  for (int x = 0; x < N; x++) rows[0][x] = rows[1][x], rows[1][x] = rows[2][x], rows[2][x] = T{};
}

// Writes the sums of a row over the warp.
DEVICE void store_warp_sums(float* to, const float (&row)[kInputSide]) {
  float half[kInputSide / 2], quarter[kInputSide / 4];
  sum_halves(half, row, 2);
  sum_halves(quarter, half, 1);
  sum_lanes(quarter, 4, 32);
#pragma unroll
  for (int i = 0; i < kInputSide / 4; i++)
    if (int lane = threadIdx.x % 32; lane < 4) to[lane * kInputSide / 4 + i] = quarter[i];
}

struct SpreadMemory {
  alignas(16) float input[kSpreadWarps][kInputSide * kInputSide];
  float2 sums[kSpreadWarps][10][32];
};

// Writes rows of the filter's gradient and the bias's. ByInput adds the gradient by the input around each window, as
// [group, window, kInputSide, kInputSide]. The grid is parts × groups of channels.
template <bool ByInput>
DEVICE void fused_gradients(float* rows, float* __restrict__ d_inputs, const Activations& a, Ranking ranking, const float* __restrict__ by_output) {
  auto& s = shared<SpreadMemory>();
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, channel = min(int(blockIdx.y) * kGroup + 2 * lane, a.channels - 2);
  bool needed = blockIdx.y * kGroup + 2 * lane < a.channels;
  unsigned across = a.width / kPool, windows = a.height / kPool * across;
  Channels<true, float2> two(a, channel);
  by_output += by_output_index(a.channels, 0, 0, channel);
  float* input = s.input[warp];

  float2 sums[10] = {};
  for (unsigned window = warp * gridDim.x + blockIdx.x; window < windows; window += kSpreadWarps * gridDim.x) {
    int top = window / across * kPool, left = window % across * kPool, next = window * a.channels;
    Entry ahead = ranking.entries[next];
    int end_ahead = ranking.starts[window * kPool * kPool + 1 + lane % kPool];
    sync_warp();
#pragma unroll
    for (int i = lane; i < kInputSide * kInputSide; i += 32) input[i] = a.input(top - 2 + i / kInputSide, left - 2 + i % kInputSide);
    sync_warp();

    float2 d_activations[3][kRegion] = {};
    float d_input[3][kInputSide] = {};
    float* d_rows = d_inputs + (blockIdx.y * windows + window) * kInputSide * kInputSide;
#pragma unroll 1
    for (int y = 0; y < kRegion; y++) {
      if (y < kPool) {
        int ends = end_ahead;
        end_ahead = ranking.starts[(window * kPool + min(y + 1, kPool - 1)) * kPool + 1 + lane % kPool];
#pragma unroll
        for (int x = 0; x < kPool; x++) {
#pragma unroll 1
          for (int end = from_lane(ends, x); next < end;) {
            Entry winner = ahead;
            ahead = ranking.entries[++next];
            auto* weights = reinterpret_cast<const float2*>(by_output + (winner.weights + (left + x) * kGroup));
#pragma unroll
            for (int tap = 0; tap < 9; tap++) add_scaled(d_activations[tap / 3][x + tap % 3], winner.gradient, weights[tap * kGroup / 2]);
          }
        }
      }
      if (a.has(top - 1 + y, left)) {
        if (left == 0) d_activations[0][0] = {};
        if (left + kPool == a.width) d_activations[0][kRegion - 1] = {};
        alignas(16) float patches[3 * kInputSide];
#pragma unroll
        for (int i = 0; i < 3 * kInputSide; i += 4) store4(patches + i, load4(input + y * kInputSide + i));
#pragma unroll
        for (int x = 0; x < kRegion; x++) {
          float2 dz = gated(d_activations[0][x], two.template convolve<kInputSide>(patches + x));
          add_scaled(sums[9], 1, dz);
#pragma unroll
          for (int tap = 0; tap < 9; tap++) {
            add_scaled(sums[tap], patches[tap / 3 * kInputSide + x + tap % 3], dz);
            if (ByInput) add_dot(d_input[tap / 3][x + tap % 3], dz, two.filter[tap]);
          }
        }
      }
      roll(d_activations);
      for (int finished = y; ByInput && finished < (y + 1 < kRegion ? y + 1 : kInputSide); finished++) {
#pragma unroll
        for (int x = 0; x < kInputSide; x++) d_input[0][x] = needed ? d_input[0][x] : 0;
        store_warp_sums(d_rows + finished * kInputSide, d_input[0]);
        roll(d_input);
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 10; i++) s.sums[warp][i][lane] = sums[i];
  __syncthreads();
  for (int i = warp; i < 10 && needed; i += kSpreadWarps) {
    float2 sum = {};
    for (auto& each : s.sums) add_scaled(sum, 1, each[i][lane]);
    *reinterpret_cast<float2*>(rows + (blockIdx.x * 10 + i) * a.channels + channel) = sum;
  }
}

KERNEL(fused_filter_gradient, kSpreadBlock, 3, float* rows, float* d_inputs, Activations a, Ranking ranking, const float* by_output) {
  fused_gradients<false>(rows, d_inputs, a, ranking, by_output);
}

KERNEL(fused_filter_and_input_gradients, kSpreadBlock, 2, float* rows, float* d_inputs, Activations a, Ranking ranking, const float* by_output) {
  fused_gradients<true>(rows, d_inputs, a, ranking, by_output);
}

// Sums the gradients by the input around each window. A thread takes one of the plane's n values.
KERNEL(overlap_windows, kBlock, 1, int n, float* __restrict__ d_plane, int width, const float* __restrict__ d_inputs, int groups) {
  int i = thread_index(), y = i / width + 2, x = i % width + 2, across = width / kPool, down = n / width / kPool;
  if (i >= n) return;
  float sum = 0;
  for (int group = 0; group < groups; group++) {
#pragma unroll
    for (int neighbour = 0; neighbour < 4; neighbour++) {
      int row = y / kPool - neighbour / 2, column = x / kPool - neighbour % 2, below = y - row * kPool, beside = x - column * kPool;
      if (unsigned(row) < down && unsigned(column) < across && below < kInputSide && beside < kInputSide)
        sum += d_inputs[(((group * down + row) * across + column) * kInputSide + below) * kInputSide + beside];
    }
  }
  d_plane[i] = sum;
}

// The gradients of the pooled convolution. Only one pixel in 64 has any, so these kernels visit the winners alone.
#pragma once

#include "activations.cuh"

constexpr int kSlice = 32;  // input channels of a block; eight lanes take four each, and so read one run of memory

struct WindowMemory {
  float4 activations[(kPool + 2) * (kPool + 2)][kSlice / 4];
  float input[(kPool + 4) * (kPool + 4)];
};

constexpr int kWindowBlock = 512;

// Writes rows of the filter's gradient and the bias's. The grid is parts × slices × groups of 64 outputs, and a thread
// sums all taps of four inputs and one output.
template <bool Fused>
DEVICE void pooled_filter_gradient(float* rows, const Activations& a, const Image& gradient, const int* winners) {
  constexpr int kRegion = kPool + 2, kPitch = kPool + 4;
  auto& s = shared<WindowMemory>();
  int quad = threadIdx.x % 8, in = blockIdx.y * kSlice + 4 * quad, out = blockIdx.z * 64 + threadIdx.x / 8;
  bool needed = in < a.channels && out < a.channels, loads_input = Fused && threadIdx.x < kPitch * kPitch;
  in = min(in, a.channels - 4), out = min(out, a.channels - 1);
  Quad<Fused> four(a, in);

  // What a window needs from global memory is loaded while the one before it is worked on.
  struct Window {
    int top, left, winner;
    float input, gradient, gate;
  };
  int windows = gradient.height * gradient.width;
  auto load = [&](unsigned i) {
    int at = i * a.channels + out, top = i / gradient.width * kPool - 1, left = i % gradient.width * kPool - 1;
    float input = loads_input ? a.input(top - 1 + threadIdx.x / kPitch, left - 1 + threadIdx.x % kPitch) : 0;
    return Window{top, left, winners[at], input, gradient.values[at], gradient.gate[at]};
  };

  float4 sums[9] = {};
  float bias = 0;
  Window ahead = load(blockIdx.x);
  for (int i = blockIdx.x; i < windows; i += gridDim.x) {
    Window w = ahead;
    if (loads_input) s.input[threadIdx.x] = w.input;
    __syncthreads();
    ahead = load(min(i + int(gridDim.x), windows - 1));
    for (int pixel = threadIdx.x / 8; pixel < kRegion * kRegion; pixel += kWindowBlock / 8) {
      int y = pixel / kRegion, x = pixel % kRegion;
      s.activations[pixel][quad] = four.template at<kPitch>(w.top + y, w.left + x, s.input + y * kPitch + x);
    }
    __syncthreads();
    float dz = gated(w.gradient, w.gate);
    int corner = position_of(w.winner) / kPool * kRegion + position_of(w.winner) % kPool;
    bias += dz;
#pragma unroll
    for (int tap = 0; tap < 9; tap++) add_scaled(sums[tap], dz, s.activations[corner + tap / 3 * kRegion + tap % 3][quad]);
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
  Entry* entries;
  int* starts;  // of each position of each window, and one more for the end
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
  ranking.entries[rank(winners[i])] = {gradient.at(i), (9 * channel - x) * channels};
  for (int position = channel; position < kPool * kPool; position += channels)
    ranking.starts[window * kPool * kPool + position] = rank(winner_of(position, 0));
  if (i == 0) ranking.starts[n / channels * kPool * kPool] = n;
}

// The gradient by four channels of one pixel's activations, gathered from the winners around it.
DEVICE float4 gather_winners(const Activations& a, Ranking ranking, const float* __restrict__ by_output, int channel, unsigned y, unsigned x) {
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
        if (next[ky] < last[ky]) weights[ky] = load4(by_output + (entries[ky].weights + (3 * ky + x + 1) * a.channels + channel));
#pragma unroll
      for (int ky = 0; ky < 3; ky++)
        if (next[ky] < last[ky]) add_scaled(sum, entries[ky].gradient, weights[ky]);
    }
  }
  return sum;
}

// A block takes 4×8 pixels at a time, and a warp one column of them. The outer columns see two windows, so warps take turns at them.
DEVICE int2 pixel_of_tile(const Activations& a, unsigned tile, unsigned turn) {
  unsigned across = unsigned(a.width) / 8;
  return make_int2(tile % across * 8 + (threadIdx.x / 32 + turn) % 8, tile / across * 4 + threadIdx.x / 8 % 4);
}

// The grid is tiles × slices.
KERNEL(pooled_input_gradient_stored, kBlock, 1, float* d_activations, Activations a, Ranking ranking, const float* by_output) {
  int channel = blockIdx.y * kSlice + threadIdx.x % 8 * 4;
  int2 at = pixel_of_tile(a, blockIdx.x, 0);
  if (channel < a.channels) store4(d_activations + (at.y * a.width + at.x) * a.channels + channel, gather_winners(a, ranking, by_output, channel, at.y, at.x));
}

// Goes on through the first convolution, so that the activations' gradient is not stored either. It writes rows of that filter's gradient
// and the bias's; and, unless that is null, the gradient by each pixel's patch as [slice, pixel, tap]. The grid is parts × slices.
KERNEL(pooled_input_gradient_fused, kBlock, 2, float* rows, float* d_patches, Activations a, Ranking ranking, const float* by_output) {
  int quad = threadIdx.x % 8, channel = blockIdx.y * kSlice + 4 * quad, pixels = a.height * a.width;
  Quad<true> four(a, min(channel, a.channels - 4));
  float4 sums[10] = {};
  for (int tile = blockIdx.x, turn = 0; tile < pixels / 32; tile += gridDim.x, turn++) {
    int2 at = pixel_of_tile(a, tile, turn);
    float4 dz = channel < a.channels ? gather_winners(a, ranking, by_output, channel, at.y, at.x) : splat(0);
    float patch[9];
#pragma unroll
    for (int ky = 0; ky < 3; ky++) {
      const float* row = a.values + ((at.y + ky - 1) * a.width + at.x);
#pragma unroll
      for (int kx = 0; kx < 3; kx++) patch[3 * ky + kx] = a.has(at.y + ky - 1, at.x + kx - 1) ? row[kx - 1] : 0;
    }
    dz = gated(dz, four.convolve<3>(patch));
#pragma unroll
    for (int tap = 0; tap < 9; tap++) add_scaled(sums[tap], patch[tap], dz);
    sums[9] = sums[9] + dz;
    if (!d_patches) continue;
#pragma unroll
    for (int tap = 0; tap < 9; tap++) patch[tap] = dot(dz, four.filter[tap]);
    sum_lanes(patch, 1, 8);
#pragma unroll
    for (int tap = 0; tap < 9; tap++)
      if (tap % 8 == quad) d_patches[(blockIdx.y * pixels + at.y * a.width + at.x) * 9 + tap] = patch[tap];
  }

  auto& warps = shared<float4[kBlock / 32][10][8]>();
#pragma unroll
  for (int i = 0; i < 10; i++) {
    float column[4] = {sums[i].x, sums[i].y, sums[i].z, sums[i].w};
    sum_lanes(column, 8, 32);
    if (threadIdx.x % 32 == quad) warps[threadIdx.x / 32][i][quad] = make_float4(column[0], column[1], column[2], column[3]);
  }
  __syncthreads();
  if (int i = threadIdx.x / 8; i < 10 && channel < a.channels) {
    float4 sum = splat(0);
    for (auto& warp : warps) sum = sum + warp[i][quad];
    store4(rows + (blockIdx.x * 10 + i) * a.channels + channel, sum);
  }
}

// The heavy convolution and its max-pool, in one kernel: only each window's largest value and its position are written.
//
// It runs on tensor cores in float16, which is twice as fast as TF32 and as exact. Each value is scaled by a power of two
// into float16's range and split in two, high and low, which hold 22 of its bits. A product is high·high + high·low + low·high,
// summed in float32. Half precision has only the first.
#pragma once

#include "activations.cuh"
#include "precision.cuh"

constexpr int kChunk = 16;  // input channels of a step

// The biased exponent of a magnitude's bits, kept where its scale and the inverse are both normal floats.
DEVICE int exponent_of(unsigned bits) { return min(max(int(bits >> 23), 30), 254); }
DEVICE float power_of_two(int exponent) { return __uint_as_float(max(exponent + 127, 0) << 23); }
// A magnitude of that exponent is below 2^15 once multiplied by 2^headroom.
DEVICE int headroom(int exponent) { return 127 + 14 - exponent; }

// Gives the high halves of four values, then the low ones.
DEVICE uint4 split_halves(float4 v) {
  unsigned first = pack_halves(v.x, v.y), second = pack_halves(v.z, v.w);
  if constexpr (kHalf) return make_uint4(first, second, 0, 0);
  float2 a = unpack_halves(first), b = unpack_halves(second);
  return make_uint4(first, second, pack_halves(v.x - a.x, v.y - a.y), pack_halves(v.z - b.x, v.w - b.y));
}

// The filter for one step and 16 outputs, as lanes hold it: [tap][high, low][lane].
// The order of a sum's terms is free, so lane t of each four takes channels 4t to 4t + 3 of both operands.
struct Fragments {
  uint4 of[9][2][32];
};

// Lays out a filter [9, channels, channels] as Fragments [chunks, sixteens of outputs]; and, unless that is null, as
// by_output. A block takes one output, and those past the last get zeros.
TENSOR_KERNEL(pack_filter, kBlock, 1, Fragments* packed, float* unscale, float* by_output, const float* filter, int channels) {
  int out = blockIdx.x, quads = channels / 4;
  auto four = [&](int i) {
    if (out >= channels) return splat(0);
    const float* w = filter + 4 * i * channels + out;
    return make_float4(w[0], w[channels], w[2 * channels], w[3 * channels]);
  };
  float most = 0;
  for (int i = threadIdx.x; i < 9 * quads; i += kBlock) most = largest(most, four(i));
  int room = headroom(exponent_of(largest_in_block<kBlock>(most)));
  if (threadIdx.x == 0) unscale[out] = power_of_two(-room);
  for (int i = threadIdx.x; i < 9 * quads; i += kBlock) {
    float4 w = four(i);
    if (by_output && out < channels) store4(by_output + by_output_index(channels, out, i / quads, i % quads * 4), w);
    uint4 halves = split_halves(power_of_two(room) * w);
    int quad = i % quads, lane = out % 8 * 4 + quad % 4;
    auto& pair = packed[quad / 4 * (gridDim.x / 16) + out / 16].of[i / quads];
    unsigned *high = &pair[0][lane].x + out / 8 % 2, *low = &pair[1][lane].x + out / 8 % 2;
    high[0] = halves.x, high[2] = halves.y, low[0] = halves.z, low[2] = halves.w;
  }
}

// A block is 2×2 windows, with a warp for each, and Outs output channels. The tensor cores' rows are channels, and their columns a row of the window.
constexpr int kPooledBlock = 128, kSide = 2 * kPool + 2, kPitch = kSide + 2;

template <int Outs>
struct PooledMemory {
  Fragments filter[Outs / 16];
  uint4 pixels[kSide * kSide][kChunk / 4];
  float input[kPitch * kPitch];
};
static_assert(sizeof(PooledMemory<16>) == 22336 + 576 * 16 && sizeof(PooledMemory<64>) == 22336 + 576 * 64, "pooledMemory in down.go");

template <int Outs>
using WindowSums = float[Outs / 16][kPool][4];

// Adds one chunk of input channels. Each row of pixels is loaded once for the three taps above one another.
template <int Outs>
DEVICE void multiply_window(WindowSums<Outs>& sums, const Fragments* filter, const uint4 (*pixels)[kChunk / 4]) {
  int lane = threadIdx.x % 32;
#pragma unroll 1
  for (int kx = 0; kx < 3; kx++) {
    uint4 rows[kPool + 2];
#pragma unroll
    for (int y = 0; y < kPool + 2; y++) rows[y] = pixels[y * kSide + kx + lane / 4][lane % 4];
#pragma unroll
    for (int ky = 0; ky < 3; ky++) {
      unsigned a[2][Outs / 16][4], b[2][kPool][2];
#pragma unroll
      for (int i = 0; i < 2 * Outs / 16; i++) {
        uint4 w = filter[i / 2].of[3 * ky + kx][i % 2][lane];
        auto& to = a[i % 2][i / 2];
        to[0] = w.x, to[1] = w.y, to[2] = w.z, to[3] = w.w;
      }
#pragma unroll
      for (int y = 0; y < kPool; y++) {
        uint4 v = rows[y + ky];
        b[0][y][0] = v.x, b[0][y][1] = v.y, b[1][y][0] = v.z, b[1][y][1] = v.w;
      }
      if constexpr (!kHalf) {
        multiply_halves(sums, a[1], b[0]);
        multiply_halves(sums, a[0], b[1]);
      }
      multiply_halves(sums, a[0], b[0]);
    }
  }
}

// Finds each channel's largest sum, and of equal ones the first. Channel i of a lane is 8i + lane / 4.
template <int Outs>
DEVICE void pool_window(const WindowSums<Outs>& sums, float (&best)[Outs / 8], int (&position)[Outs / 8]) {
  int column = threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < Outs / 8; i++) {
#pragma unroll
    for (int p = 0; p < 2 * kPool; p++) {
      float sum = sums[i / 2][p / 2][i % 2 * 2 + p % 2];
      if (p == 0 || sum > best[i]) best[i] = sum, position[i] = p / 2 * kPool + p % 2;
    }
    position[i] += column;
  }
#pragma unroll
  for (int mask = 1; mask < 4; mask *= 2) {
    float rival[Outs / 8];
    int place[Outs / 8];
    exchange(rival, best, mask);
    exchange(place, position, mask);
#pragma unroll
    for (int i = 0; i < Outs / 8; i++)
      if (rival[i] > best[i] || (rival[i] == best[i] && place[i] < position[i])) best[i] = rival[i], position[i] = place[i];
  }
}

// Loads the block's input, and gives the exponent of a bound on its activations. Float16 has bits to spare for a loose one.
DEVICE int load_input(float* input, const Activations& a, int top, int left) {
  float most_input = 0, most = 0;
#pragma unroll
  for (int i = threadIdx.x; i < kPitch * kPitch; i += kPooledBlock)
    most_input = fmaxf(most_input, fabsf(input[i] = a.input(top - 1 + i / kPitch, left - 1 + i % kPitch)));
  most_input = __uint_as_float(largest_in_block<kPooledBlock>(most_input));
  for (int channel = threadIdx.x; channel < a.channels; channel += kPooledBlock) {
    float bound = fabsf(a.bias[channel]);
#pragma unroll
    for (int tap = 0; tap < 9; tap++) bound = fmaf(most_input, fabsf(a.filter[tap * a.channels + channel]), bound);
    most = fmaxf(most, bound);
  }
  __syncthreads();
  return exponent_of(largest_in_block<kPooledBlock>(most));
}

// Works out a chunk of the activations. A thread takes four channels of a run of pixels down a column.
DEVICE void compute_chunk(uint4 (*pixels)[kChunk / 4], const Channels<true>& four, const float* input, int top, int left, float scale) {
  constexpr int kRun = 6;
#pragma unroll 1
  for (unsigned run = threadIdx.x / 4; run < kSide * kSide / kRun; run += kPooledBlock / 4) {
    int y = run / kSide * kRun, x = run % kSide;
    float patches[3 * (kRun + 2)];
#pragma unroll
    for (int i = 0; i < 3 * (kRun + 2); i++) patches[i] = input[(y + i / 3) * kPitch + x + i % 3];
#pragma unroll
    for (int i = 0; i < kRun; i++)
      pixels[(y + i) * kSide + x][threadIdx.x % 4] = split_halves((four.a.has(top + y + i, left + x) ? scale : 0) * leaky(four.convolve<3>(patches + 3 * i)));
  }
}

// Loads a chunk of the activations. If they are the largest so far, it raises the exponent and shrinks the sums to match.
template <int Outs>
DEVICE void load_chunk(uint4 (*pixels)[kChunk / 4], const Channels<false>& four, int top, int left, int& exponent, WindowSums<Outs>& sums) {
  constexpr int kPixelsAtOnce = kPooledBlock / 4, kRounds = (kSide * kSide + kPixelsAtOnce - 1) / kPixelsAtOnce;
  float4 values[kRounds];
  float most = 0;
#pragma unroll
  for (int round = 0; round < kRounds; round++) {
    int pixel = min(round * kPixelsAtOnce + int(threadIdx.x) / 4, kSide * kSide - 1);
    values[round] = four.at<0>(top + pixel / kSide, left + pixel % kSide, nullptr);
  }
#pragma unroll
  for (float4 v : values) most = largest(most, v);
  if (int needed = exponent_of(largest_in_block<kPooledBlock>(most)); needed > exponent) {
    float shrink = power_of_two(exponent - needed);
#pragma unroll
    for (int i = 0; i < sizeof(sums) / sizeof(float); i++) sums[i / 4 / kPool][i / 4 % kPool][i % 4] *= shrink;
    exponent = needed;
  }
#pragma unroll
  for (int round = 0; round < kRounds; round++)
    if (int pixel = round * kPixelsAtOnce + threadIdx.x / 4; pixel < kSide * kSide)
      pixels[pixel][threadIdx.x % 4] = split_halves(power_of_two(headroom(exponent)) * values[round]);
}

// The grid is blocks across × down × groups of outputs. While one block prepares a chunk, another on the same multiprocessor multiplies.
template <bool Fused, int Outs>
DEVICE void pooled_conv(float* out, int* winners, const Activations& a, const Fragments* packed, const float* unscale, const float* bias) {
  constexpr int kCopies = Outs / 16 * sizeof(Fragments) / sizeof(uint4);
  auto& s = large_shared<PooledMemory<Outs>>();
  int top = blockIdx.y * 2 * kPool - 1, left = blockIdx.x * 2 * kPool - 1, warp = threadIdx.x / 32, quad = threadIdx.x % 4;
  int exponent = Fused ? load_input(s.input, a, top, left) : 0;  // of the largest activation

  WindowSums<Outs> sums = {};
  packed += blockIdx.z * Outs / 16;
  for (int channel = 0; channel < a.channels; channel += kChunk, packed += gridDim.z * Outs / 16) {
    Channels<Fused> four(a, channel + 4 * quad);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kCopies; i += kPooledBlock)
      if (i + kPooledBlock <= kCopies || i + threadIdx.x < kCopies)
        copy_soon(reinterpret_cast<uint4*>(s.filter) + i + threadIdx.x, reinterpret_cast<const uint4*>(packed) + i + threadIdx.x);
    if constexpr (Fused)
      compute_chunk(s.pixels, four, s.input, top, left, power_of_two(headroom(exponent)));
    else
      load_chunk<Outs>(s.pixels, four, top, left, exponent, sums);
    finish_copies();
    __syncthreads();
    multiply_window<Outs>(sums, s.filter, s.pixels + (warp / 2 * kSide + warp % 2) * kPool);
  }

  float best[Outs / 8];
  int position[Outs / 8];
  pool_window<Outs>(sums, best, position);
  int y = 2 * blockIdx.y + warp / 2, x = 2 * blockIdx.x + warp % 2;
  if (!a.has(y * kPool, x * kPool)) return;
#pragma unroll
  for (int i = 0; i < Outs / 8; i++) {
    int channel = blockIdx.z * Outs + 8 * i + threadIdx.x % 32 / 4, at = (y * (a.width / kPool) + x) * a.channels + channel;
    if (i % 4 != quad || channel >= a.channels) continue;
    out[at] = leaky(fmaf(best[i] * unscale[channel], power_of_two(-headroom(exponent)), bias[channel]));
    winners[at] = winner_of(position[i], channel);
  }
}

#define POOLED_CONV(name, Fused, Outs, blocks)                                                                                      \
  TENSOR_KERNEL(name, kPooledBlock, blocks, float* out, int* winners, Activations a, const Fragments* packed, const float* unscale, \
                const float* bias) {                                                                                                \
    pooled_conv<Fused, Outs>(out, winners, a, packed, unscale, bias);                                                               \
  }

POOLED_CONV(pooled_conv_fused_64, true, 64, 2)
POOLED_CONV(pooled_conv_stored_64, false, 64, 2)
POOLED_CONV(pooled_conv_stored_16, false, 16, 3)

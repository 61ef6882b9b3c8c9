// The heavy convolution and its max-pool, in one kernel: only each window's largest value and its position are written.
//
// It runs on tensor cores in float16, which is twice as fast as TF32 and as exact. Each value is scaled by a power of two
// into float16's range and split in two, high and low, which hold 22 of its bits. A product is high·high + high·low + low·high,
// summed in float32.
#pragma once

#include "activations.cuh"

constexpr int kOuts = 64;   // output channels of a block
constexpr int kChunk = 16;  // input channels of a step

// The biased exponent of a magnitude's bits, kept where its scale and the inverse are both normal floats.
DEVICE int exponent_of(unsigned bits) { return min(max(int(bits >> 23), 30), 254); }
DEVICE float power_of_two(int exponent) { return __uint_as_float(max(exponent + 127, 0) << 23); }
// A magnitude of that exponent is below 2^15 once multiplied by 2^headroom.
DEVICE int headroom(int exponent) { return 127 + 14 - exponent; }

// Gives the high halves of four values, then the low ones.
DEVICE uint4 split_halves(float4 v) {
  unsigned first = pack_halves(v.x, v.y), second = pack_halves(v.z, v.w);
  float2 a = unpack_halves(first), b = unpack_halves(second);
  return make_uint4(first, second, pack_halves(v.x - a.x, v.y - a.y), pack_halves(v.z - b.x, v.w - b.y));
}

// The filter for one step of one block, as lanes hold it: [tap][16 outputs][high, low][lane].
// The order of a sum's terms is free, so lane t of each four takes channels 4t to 4t + 3 of both operands.
struct Fragments {
  uint4 of[9][kOuts / 16][2][32];
};

// Lays out a filter [9, channels, channels] as Fragments [groups of outputs, chunks]; and, unless that is null, as
// by_output [output, tap, input]. A block takes one output, and those past the last get zeros.
KERNEL(pack_filter, kBlock, 1, Fragments* packed, float* unscale, float* by_output, const float* filter, int channels) {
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
    if (by_output && out < channels) store4(by_output + out * 9 * channels + 4 * i, w);
    uint4 halves = split_halves(power_of_two(room) * w);
    int quad = i % quads, lane = out % 8 * 4 + quad % 4;
    auto& pair = packed[out / kOuts * (channels / kChunk) + quad / 4].of[i / quads][out % kOuts / 16];
    unsigned *high = &pair[0][lane].x + out / 8 % 2, *low = &pair[1][lane].x + out / 8 % 2;
    high[0] = halves.x, high[2] = halves.y, low[0] = halves.z, low[2] = halves.w;
  }
}

// A block is 2×2 windows, with a warp for each. The tensor cores' rows are channels, and their columns a row of the window.
constexpr int kPooledBlock = 128, kSide = 2 * kPool + 2;

struct PooledMemory {
  Fragments filter;
  uint4 pixels[kSide * kSide][kChunk / 4];
  float input[(kSide + 2) * (kSide + 2)];
};
static_assert(sizeof(PooledMemory) == 59200, "pooledMemory in down.go");

using WindowSums = float[kOuts / 16][kPool][4];

// Adds one chunk of input channels. Each row of pixels is loaded once for the three taps above one another.
DEVICE void multiply_window(WindowSums& sums, const Fragments& filter, const uint4 (*pixels)[kChunk / 4]) {
  int lane = threadIdx.x % 32;
#pragma unroll 1
  for (int kx = 0; kx < 3; kx++) {
    uint4 rows[kPool + 2];
#pragma unroll
    for (int y = 0; y < kPool + 2; y++) rows[y] = pixels[y * kSide + kx + lane / 4][lane % 4];
#pragma unroll
    for (int ky = 0; ky < 3; ky++) {
      unsigned a[2][kOuts / 16][4], b[2][kPool][2];
#pragma unroll
      for (int i = 0; i < 2 * kOuts / 16; i++) {
        uint4 w = filter.of[3 * ky + kx][i / 2][i % 2][lane];
        auto& to = a[i % 2][i / 2];
        to[0] = w.x, to[1] = w.y, to[2] = w.z, to[3] = w.w;
      }
#pragma unroll
      for (int y = 0; y < kPool; y++) {
        uint4 v = rows[y + ky];
        b[0][y][0] = v.x, b[0][y][1] = v.y, b[1][y][0] = v.z, b[1][y][1] = v.w;
      }
      multiply_halves(sums, a[1], b[0]);
      multiply_halves(sums, a[0], b[1]);
      multiply_halves(sums, a[0], b[0]);
    }
  }
}

constexpr int kLaneChannels = kOuts / 8;  // channel i of a lane is 8i + lane / 4

// Finds each channel's largest sum, and of equal ones the first.
DEVICE void pool_window(const WindowSums& sums, float (&best)[kLaneChannels], int (&position)[kLaneChannels]) {
  int column = threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < kLaneChannels; i++) {
#pragma unroll
    for (int p = 0; p < 2 * kPool; p++) {
      float sum = sums[i / 2][p / 2][i % 2 * 2 + p % 2];
      if (p == 0 || sum > best[i]) best[i] = sum, position[i] = p / 2 * kPool + p % 2;
    }
    position[i] += column;
  }
#pragma unroll
  for (int mask = 1; mask < 4; mask *= 2) {
    float rival[kLaneChannels];
    int place[kLaneChannels];
    exchange(rival, best, mask);
    exchange(place, position, mask);
#pragma unroll
    for (int i = 0; i < kLaneChannels; i++)
      if (rival[i] > best[i] || (rival[i] == best[i] && place[i] < position[i])) best[i] = rival[i], position[i] = place[i];
  }
}

// The grid is blocks across × down × groups of outputs. While one block prepares a chunk, another on the same multiprocessor multiplies.
template <bool Fused>
DEVICE void pooled_conv(float* out, int* winners, const Activations& a, const Fragments* packed, const float* unscale, const float* bias) {
  constexpr int kPitch = kSide + 2, kPixelsAtOnce = kPooledBlock / 4, kRounds = (kSide * kSide + kPixelsAtOnce - 1) / kPixelsAtOnce;
  auto& s = large_shared<PooledMemory>();
  int top = blockIdx.y * 2 * kPool - 1, left = blockIdx.x * 2 * kPool - 1, warp = threadIdx.x / 32, quad = threadIdx.x % 4;
  if (Fused)
    for (int i = threadIdx.x; i < kPitch * kPitch; i += kPooledBlock) s.input[i] = a.input(top - 1 + i / kPitch, left - 1 + i % kPitch);

  WindowSums sums = {};
  int exponent = 0;  // of the largest activation so far
  packed += blockIdx.z * (a.channels / kChunk);
  for (int channel = 0; channel < a.channels; channel += kChunk, packed++) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < sizeof(Fragments) / sizeof(uint4); i += kPooledBlock)
      copy_soon(reinterpret_cast<uint4*>(&s.filter) + i + threadIdx.x, reinterpret_cast<const uint4*>(packed) + i + threadIdx.x);

    // The activations wait as floats, in the places of their halves, until the block knows their scale.
    Quad<Fused> four(a, channel + 4 * quad);
    auto* waiting = reinterpret_cast<float4*>(s.pixels);
    float most = 0;
#pragma unroll(Fused ? 2 : kRounds)
    for (int round = 0; round < kRounds; round++) {
      int pixel = round * kPixelsAtOnce + threadIdx.x / 4, y = pixel / kSide, x = pixel % kSide;
      if (y >= kSide) break;
      float4 values = four.template at<kPitch>(top + y, left + x, s.input + y * kPitch + x);
      most = largest(most, values);
      waiting[4 * pixel + quad] = values;
    }
    if (int needed = exponent_of(largest_in_block<kPooledBlock>(most)); needed > exponent) {
      float shrink = power_of_two(exponent - needed);
#pragma unroll
      for (int i = 0; i < sizeof(sums) / sizeof(float); i++) sums[i / 4 / kPool][i / 4 % kPool][i % 4] *= shrink;
      exponent = needed;
    }
    float scale = power_of_two(headroom(exponent));
#pragma unroll
    for (int round = 0; round < kRounds; round++)
      if (int i = round * kPooledBlock + threadIdx.x; i < 4 * kSide * kSide) s.pixels[i / 4][quad] = split_halves(scale * waiting[i]);
    finish_copies();
    __syncthreads();
    multiply_window(sums, s.filter, s.pixels + (warp / 2 * kSide + warp % 2) * kPool);
  }

  float best[kLaneChannels];
  int position[kLaneChannels];
  pool_window(sums, best, position);
  int y = 2 * blockIdx.y + warp / 2, x = 2 * blockIdx.x + warp % 2;
  if (!a.has(y * kPool, x * kPool)) return;
#pragma unroll
  for (int i = 0; i < kLaneChannels; i++) {
    int channel = blockIdx.z * kOuts + 8 * i + threadIdx.x % 32 / 4, at = (y * (a.width / kPool) + x) * a.channels + channel;
    if (i % 4 != quad || channel >= a.channels) continue;
    out[at] = leaky(fmaf(best[i] * unscale[channel], power_of_two(-headroom(exponent)), bias[channel]));
    winners[at] = winner_of(position[i], channel);
  }
}

KERNEL(pooled_conv_fused, kPooledBlock, 2, float* out, int* winners, Activations a, const Fragments* packed, const float* unscale, const float* bias) {
  pooled_conv<true>(out, winners, a, packed, unscale, bias);
}

KERNEL(pooled_conv_stored, kPooledBlock, 2, float* out, int* winners, Activations a, const Fragments* packed, const float* unscale, const float* bias) {
  pooled_conv<false>(out, winners, a, packed, unscale, bias);
}

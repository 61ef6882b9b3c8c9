// The image between the two convolutions of a Down block.
#pragma once

#include "layer.cuh"

constexpr int kPool = 8;
constexpr int kRegion = kPool + 2;     // the side of the activations that a window reads
constexpr int kInputSide = kPool + 4;  // and of the input that those read

// With one input channel it is 64 times the input's size and costs 9 products a value, so it is never stored: kernels
// that are Fused work it out where they need it.
struct Activations {
  const float* values;  // the block's input if Fused; else the image itself, interleaved
  const float *filter, *bias;
  int channels, height, width;

  DEVICE bool has(int y, int x) const { return unsigned(y) < unsigned(height) && unsigned(x) < unsigned(width); }
  DEVICE float input(int y, int x) const { return has(y, x) ? values[y * width + x] : 0; }
};

// Some channels of the activations.
template <bool Fused, class Vector = float4>
struct Channels {
  const Activations& a;
  int channel;
  Vector filter[9], bias;

  DEVICE Channels(const Activations& a, int channel) : a(a), channel(channel) {
    if constexpr (Fused) {
#pragma unroll
      for (int tap = 0; tap < 9; tap++) filter[tap] = *reinterpret_cast<const Vector*>(a.filter + tap * a.channels + channel);
      bias = *reinterpret_cast<const Vector*>(a.bias + channel);
    }
  }

  // patch is the input's 3×3 values around the pixel, in rows Pitch apart.
  template <int Pitch>
  DEVICE Vector convolve(const float* patch) const {
    Vector z = bias;
#pragma unroll
    for (int tap = 0; tap < 9; tap++) add_scaled(z, patch[tap / 3 * Pitch + tap % 3], filter[tap]);
    return z;
  }

  template <int Pitch>
  DEVICE float4 at(int y, int x, const float* patch) const {
    if constexpr (Fused) {
      float4 values = leaky(convolve<Pitch>(patch));
      return a.has(y, x) ? values : splat(0);
    } else {
      return a.has(y, x) ? load4(a.values + (y * a.width + x) * a.channels + channel) : splat(0);
    }
  }
};

// Going backward, the second filter is read as [group of inputs, output, tap, input].
constexpr int kGroup = 64;
DEVICE int by_output_index(int channels, int out, int tap, int in) { return ((in / kGroup * channels + out) * 9 + tap) * kGroup + in % kGroup; }

// A window's winner in one channel. In this form, winners sort by position and then by channel.
DEVICE int winner_of(int position, int channel) { return position << 16 | channel; }
DEVICE int position_of(int winner) { return winner >> 16; }

// Convolutions between planes, which have few channels and would leave tensor cores idle.
// A thread takes four pixels of a row, and Outs output channels.
#pragma once

#include "layer.cuh"

// The 3×6 values around four pixels. Every load is made, from within the plane, so that none waits for another.
template <bool Gated>
struct Surroundings {
  float of[3][6];

  // The channels are those of two images.
  DEVICE Surroundings(const Image& first, const Image& second, int channel, int y, int x) {
    bool later = channel >= first.channels, leftmost = x == 0, rightmost = x + 4 == first.width;
    const float* values = later ? second.values : first.values;
    int plane = (later ? channel - first.channels : channel) * first.channel_step;
    auto one = [&](int i) { return Gated ? gated(values[i], first.gate[i]) : values[i]; };
#pragma unroll
    for (int ky = 0; ky < 3; ky++) {
      bool inside = first.has(y + ky - 1, x);
      int i = plane + (inside ? y + ky - 1 : y) * first.width + x;
      float4 middle = Gated ? gated(load4(values + i), load4(first.gate + i)) : load4(values + i);
      float left = one(i - !leftmost), right = one(i + 3 + !rightmost);
      float row[6] = {leftmost ? 0 : left, middle.x, middle.y, middle.z, middle.w, rightmost ? 0 : right};
#pragma unroll
      for (int k = 0; k < 6; k++) of[ky][k] = inside ? row[k] : 0;
    }
  }

  DEVICE float4 under(int tap) const {
    const float* row = of[tap / 3] + tap % 3;
    return make_float4(row[0], row[1], row[2], row[3]);
  }
};

constexpr int kPlanarBlock = 128, kInsAtOnce = 16;

template <int Outs>
struct PlanarWeights {
  alignas(16) float of[kInsAtOnce][9][Outs];
};

// The grid is fours of pixels × groups of outputs. Going backward, the taps are reversed and there is no bias or LeakyReLU.
template <int Outs, bool Backward>
DEVICE void planar_layer(const Image& out, const Image& first, const Image& second, const Filter& f, const float* bias) {
  auto& weights = shared<PlanarWeights<Outs>>().of;
  int area = out.height * out.width, channel = blockIdx.y * Outs, pixel = 4 * (blockIdx.x * kPlanarBlock + threadIdx.x);
  unsigned within = min(pixel, area - 4), y = within / out.width, x = within % out.width;
  float4 sums[Outs] = {};
  for (int start = 0; start < f.ins; start += kInsAtOnce) {
    int ins = min(kInsAtOnce, f.ins - start);
    __syncthreads();
    for (int i = threadIdx.x; i < ins * 9 * Outs; i += kPlanarBlock) {
      int in = i / Outs / 9, tap = i / Outs % 9, o = i % Outs;
      weights[in][tap][o] = f.values[(Backward ? 8 - tap : tap) * f.tap_step + (start + in) * f.in_step + min(channel + o, f.outs - 1) * f.out_step];
    }
    __syncthreads();
#pragma unroll 2
    for (int in = 0; in < ins; in++) {
      Surroundings<Backward> around(first, second, start + in, y, x);
#pragma unroll
      for (int i = 0; i < 9 * Outs; i++) add_scaled(sums[i % Outs], weights[in][i / Outs][i % Outs], around.under(i / Outs));
    }
  }
#pragma unroll
  for (int o = 0; o < Outs; o++)
    if (pixel < area && channel + o < f.outs) store4(out.values + (channel + o) * area + pixel, Backward ? sums[o] : leaky(sums[o] + splat(bias[channel + o])));
}

// Writes rows of the filter's gradient and the bias's, which are `row` apart. The grid is parts × inputs × groups of outputs.
template <int Outs>
DEVICE void planar_filter_gradient(float* rows, int row, const Image& first, const Image& second, const Image& gradient) {
  int area = first.height * first.width, in = blockIdx.y, outs = gradient.channels;
  float sums[10 * Outs] = {};
  for (unsigned pixel = 4 * thread_index(); pixel < area; pixel += 4 * gridDim.x * kBlock) {
    Surroundings<false> around(first, second, in, pixel / first.width, pixel % first.width);
#pragma unroll
    for (int o = 0; o < Outs; o++) {
      int i = min(int(blockIdx.z) * Outs + o, outs - 1) * area + pixel;
      float4 g = gated(load4(gradient.values + i), load4(gradient.gate + i));
#pragma unroll
      for (int tap = 0; tap < 10; tap++) add_dot(sums[tap * Outs + o], g, tap < 9 ? around.under(tap) : splat(1));
    }
  }
  float sum = sum_block(sums);
  int tap = threadIdx.x / Outs, out = blockIdx.z * Outs + threadIdx.x % Outs;
  if (out < outs && (tap < 9 || (tap == 9 && in == 0))) rows[blockIdx.x * row + (tap * gridDim.y + in) * outs + out] = sum;
}

#define PLANAR_KERNELS(Outs)                                                                                                       \
  KERNEL(planar_layer_forward_##Outs, kPlanarBlock, 4, Image out, Image first, Image second, Filter f, const float* bias) {        \
    planar_layer<Outs, false>(out, first, second, f, bias);                                                                        \
  }                                                                                                                                \
  KERNEL(planar_layer_backward_##Outs, kPlanarBlock, 4, Image out, Image first, Image second, Filter f, const float* bias) {       \
    planar_layer<Outs, true>(out, first, second, f, bias);                                                                         \
  }                                                                                                                                \
  KERNEL(planar_filter_gradient_##Outs, kBlock, 2, float* rows, int row, Image first, Image second, Image gradient) {              \
    planar_filter_gradient<Outs>(rows, row, first, second, gradient);                                                              \
  }

PLANAR_KERNELS(1)
PLANAR_KERNELS(4)

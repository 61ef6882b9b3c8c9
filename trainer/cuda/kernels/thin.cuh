// Transposed convolutions with few channels on one side, which would leave tensor cores idle. Images may have either layout.
#pragma once

#include "layer.cuh"

// A thread makes Outs channels of one pixel. The input is the channels of two images. Without a bias there is no LeakyReLU either.
template <int Outs>
DEVICE void thin_layer(const Image& out, const Image& first, const Image& second, const Filter& f, const float* bias, Reach reach) {
  int pixel = thread_index(), y = pixel / out.width, x = pixel % out.width, channel = blockIdx.y * Outs;
  if (y >= out.height) return;
  float sums[Outs] = {};
  auto add = [&](const Image& image, int from_y, int from_x, const float* weights) {
    int at = image.index(0, from_y, from_x);
    for (int i = 0; i < image.channels; i++, at += image.channel_step, weights += f.in_step) {
      float value = image.at(at);
#pragma unroll
      for (int o = 0; o < Outs; o++) sums[o] = fmaf(value, weights[min(channel + o, f.outs - 1) * f.out_step], sums[o]);
    }
  };
  for (int ky = reach.first_tap(y); ky < 3; ky += reach.period())
    for (int kx = reach.first_tap(x); kx < 3; kx += reach.period()) {
      int from_y = reach(y, ky), from_x = reach(x, kx);
      if (!first.has(from_y, from_x)) continue;
      const float* weights = f.values + (3 * ky + kx) * f.tap_step;
      add(first, from_y, from_x, weights);
      add(second, from_y, from_x, weights + first.channels * f.in_step);
    }
#pragma unroll
  for (int o = 0; o < Outs; o++)
    if (channel + o < f.outs) out.values[out.index(channel + o, y, x)] = bias ? leaky(sums[o] + bias[channel + o]) : sums[o];
}

KERNEL(thin_layer_1, kBlock, 4, Image out, Image first, Image second, Filter f, const float* bias, Reach reach) {
  thin_layer<1>(out, first, second, f, bias, reach);
}

KERNEL(thin_layer_8, kBlock, 2, Image out, Image first, Image second, Filter f, const float* bias, Reach reach) {
  thin_layer<8>(out, first, second, f, bias, reach);
}

constexpr int kInsPerBlock = 4;

// Writes the filter's part of rows that are `row` apart. reach leads from an input pixel to the gradient's.
// The grid is parts × groups of input channels × output channels.
KERNEL(thin_filter_gradient, kBlock, 2, float* rows, int row, Image first, Image second, Image gradient, Reach reach, int ins) {
  int in = blockIdx.y * kInsPerBlock, out = blockIdx.z;
  float sums[9 * kInsPerBlock] = {};
  for (int pixel = thread_index(); pixel < first.height * first.width; pixel += gridDim.x * kBlock) {
    int y = pixel / first.width, x = pixel % first.width;
    float values[kInsPerBlock] = {};
#pragma unroll
    for (int i = 0; i < kInsPerBlock; i++) {
      if (in + i < first.channels)
        values[i] = first.values[first.index(in + i, y, x)];
      else if (in + i < ins)
        values[i] = second.values[second.index(in + i - first.channels, y, x)];
    }
#pragma unroll
    for (int tap = 0; tap < 9; tap++) {
      int to_y = reach(y, tap / 3), to_x = reach(x, tap % 3);
      float g = gradient.has(to_y, to_x) ? gradient.at(gradient.index(out, to_y, to_x)) : 0;
#pragma unroll
      for (int i = 0; i < kInsPerBlock; i++) sums[tap * kInsPerBlock + i] = fmaf(g, values[i], sums[tap * kInsPerBlock + i]);
    }
  }
  float sum = sum_block(sums);
  int tap = threadIdx.x / kInsPerBlock;
  if (in += threadIdx.x % kInsPerBlock; tap < 9 && in < ins) rows[blockIdx.x * row + (tap * ins + in) * gradient.channels + out] = sum;
}

// Writes the end of each row. A block takes `across` channels, a power of two, and the grid is parts × groups of channels.
KERNEL(bias_gradient, kBlock, 1, float* rows, int row, Image gradient, int across) {
  auto& sums = shared<float[kBlock]>();
  int channel = blockIdx.y * across + threadIdx.x % across, pixels = gradient.height * gradient.width;
  float sum = 0;
  if (channel < gradient.channels) {
#pragma unroll 8
    for (int pixel = thread_index() / across; pixel < pixels; pixel += gridDim.x * kBlock / across) sum += gradient.at(gradient.index(channel, 0, pixel));
  }
  for (int half = kBlock / 2; half >= across; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < half) sum += sums[threadIdx.x + half];
  }
  if (threadIdx.x < across && channel < gradient.channels) rows[(blockIdx.x + 1) * row - gradient.channels + channel] = sum;
}

// Makes an interleaved image whose channels are each pixel's 3×3 patch, as [tap, channel] and then zeros. A thread takes one of its n values.
KERNEL(cut_patches, kBlock, 1, int n, float* patches, int pitch, Image image) {
  int i = thread_index(), pixel = i / pitch, tap = i % pitch / image.channels;
  if (i >= n) return;
  int y = pixel / image.width + tap / 3 - 1, x = pixel % image.width + tap % 3 - 1;
  patches[i] = tap < 9 && image.has(y, x) ? image.values[image.index(i % pitch % image.channels, y, x)] : 0;
}

// The transpose of cut_patches. A thread takes one of the result's n values.
KERNEL(overlap_patches, kBlock, 1, int n, Image image, const float* __restrict__ patches, int pitch) {
  int i = thread_index(), channel = i % image.channels, pixel = i / image.channels, y = pixel / image.width, x = pixel % image.width;
  if (i >= n) return;
  float sum = 0;
#pragma unroll
  for (int tap = 0; tap < 9; tap++) {
    int from_y = y + 1 - tap / 3, from_x = x + 1 - tap % 3;
    if (image.has(from_y, from_x)) sum += patches[(from_y * image.width + from_x) * pitch + tap * image.channels + channel];
  }
  image.values[image.index(channel, y, x)] = sum;
}

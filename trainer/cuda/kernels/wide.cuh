// Layers between interleaved images, as matrix products whose operands are gathered on the way. Channels come in fours.
#pragma once

#include "product.cuh"

// The grid is tiles of pixels × tiles of channels × phases. The pixels of a phase are a period apart, and so use the same taps.
// Turned says that the filter's inputs lie side by side, as they do going backward. Without a bias there is no LeakyReLU either.
template <bool Turned>
DEVICE void wide_layer(const Image& out, const Image& first, const Image& second, const Filter& f, const float* bias, Reach reach) {
  using A = Panel<true>;
  using B = Panel<Turned>;
  int period = reach.period(), top = blockIdx.z >> reach.shift, left = reach.first_tap(blockIdx.z), channel = blockIdx.y * kTile;
  auto count = [&](int size, int from) { return (size - from + period - 1) >> reach.shift; };
  int width = max(1, count(out.width, left)), taps_across = count(f.side, left), chunks = (f.ins + kDepth - 1) / kDepth;
  auto pixel = [&](int row) {
    int i = blockIdx.x * kTile + row;
    return make_int2(left + i % width * period, top + i / width * period);
  };
  int2 pixels[2] = {pixel(A::line(0)), pixel(A::line(1))};

  auto fetch = [&](unsigned step, Fetched(&a)[2], Fetched(&b)[2]) {
    unsigned tap = step / chunks;
    int ky = top + tap / taps_across * period, kx = left + tap % taps_across * period, start = step % chunks * kDepth;
#pragma unroll
    for (int j = 0; j < 2; j++) {
      a[j].from(first, second, start + A::depth(j), reach(pixels[j].y, ky), reach(pixels[j].x, kx));
      int i = start + B::depth(j), o = channel + B::line(j);
      if (i < f.ins && o < f.outs) b[j].values = load4(f.values + (f.side * ky + kx) * f.tap_step + i * f.in_step + o * f.out_step);
    }
  };
  block_product<true, Turned>(count(f.side, top) * taps_across * chunks, fetch, [&](int row, int column, float4 z) {
    int2 at = pixel(row);
    if (column += channel; out.has(at.y, at.x) && column < out.channels)
      store4(out.values + out.index(column, at.y, at.x), bias ? leaky(z + load4(bias + column)) : z);
  });
}

KERNEL(wide_layer_forward, kBlock, 2, Image out, Image first, Image second, Filter f, const float* bias, Reach reach) {
  wide_layer<false>(out, first, second, f, bias, reach);
}

KERNEL(wide_layer_backward, kBlock, 2, Image out, Image first, Image second, Filter f, const float* bias, Reach reach) {
  wide_layer<true>(out, first, second, f, bias, reach);
}

// Writes the filter's part of rows that are `row` apart. reach leads from an input pixel to the gradient's.
// The grid is parts × tiles of the filter × taps.
KERNEL(wide_filter_gradient, kBlock, 2, float* rows, int row, Image first, Image second, Image gradient, Reach reach, int ins) {
  using P = Panel<false>;
  int outs = gradient.channels, across = (outs + kTile - 1) / kTile, in = blockIdx.y / across * kTile, out = blockIdx.y % across * kTile;
  int runs = (first.height * first.width + kDepth - 1) / kDepth, tap = blockIdx.z;
  auto fetch = [&](int step, Fetched(&a)[2], Fetched(&b)[2]) {
#pragma unroll
    for (int j = 0; j < 2; j++) {
      unsigned pixel = (step * gridDim.x + blockIdx.x) * kDepth + P::depth(j);
      int y = pixel / first.width, x = pixel % first.width;
      a[j].from(first, second, in + P::line(j), y, x);
      b[j].from(gradient, out + P::line(j), reach(y, tap / 3), reach(x, tap % 3));
    }
  };
  block_product<false, false>((runs - blockIdx.x + gridDim.x - 1) / gridDim.x, fetch, [&](int i, int o, float4 sums) {
    if (in + i < ins && out + o < outs) store4(rows + blockIdx.x * row + (tap * ins + in + i) * outs + out + o, sums);
  });
}

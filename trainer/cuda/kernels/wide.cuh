// Layers between interleaved images, as matrix products whose operands are gathered on the way. Channels come in fours.
#pragma once

#include "product.cuh"

// The grid is tiles of pixels × tiles of channels × phases. The pixels of a phase are a period apart, and so use the same taps.
// Going backward, the input is one gradient, the filter's inputs lie side by side, and there is no bias or LeakyReLU.
template <bool Backward>
DEVICE void wide_layer(const Image& out, const Image& first, const Image& second, const Filter& f, const float* bias, Reach reach) {
  using A = Panel<true>;
  using B = Panel<Backward>;
  int period = reach.period(), top = blockIdx.z >> reach.shift, left = reach.first_tap(blockIdx.z), channel = blockIdx.y * kTile;
  auto count = [&](int size, int from) { return (size - from + period - 1) >> reach.shift; };
  int width = max(1, count(out.width, left)), taps = count(f.side, top) * count(f.side, left), chunks = (f.ins + kDepth - 1) / kDepth;
  auto pixel = [&](int row) {
    int i = blockIdx.x * kTile + row;
    return make_int2(left + i % width * period, top + i / width * period);
  };
  int2 pixels[2] = {pixel(A::line(0)), pixel(A::line(1))};

  int ky = top, kx = left, start = 0;
  auto fetch = [&](Fetched(&a)[2], Fetched(&b)[2]) {
#pragma unroll
    for (int j = 0; j < 2; j++) {
      if (int y = reach(pixels[j].y, ky), x = reach(pixels[j].x, kx); Backward)
        a[j].from_gradient(first, start + A::depth(j), y, x);
      else
        a[j].from_images(first, second, start + A::depth(j), y, x);
      int i = start + B::depth(j), o = channel + B::line(j);
      if (i < f.ins && o < f.outs) b[j].values = load4(f.values + ((f.side * ky + kx) * f.tap_step + (Backward ? i + o * f.out_step : i * f.in_step + o)));
    }
    if (start += kDepth; start >= f.ins) start = 0, kx += period;
    if (kx >= f.side) kx = left, ky += period;
  };
  block_product<true, Backward>(taps * chunks, fetch, [&](int row, int column, float4 z) {
    int2 at = pixel(row);
    if (column += channel; out.has(at.y, at.x) && column < out.channels)
      store4(out.values + out.index(column, at.y, at.x), Backward ? z : leaky(z + load4(bias + column)));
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
  int runs = (first.height * first.width + kDepth - 1) / kDepth, tap = blockIdx.z, run = blockIdx.x;
  auto fetch = [&](Fetched(&a)[2], Fetched(&b)[2]) {
#pragma unroll
    for (int j = 0; j < 2; j++) {
      unsigned pixel = run * kDepth + P::depth(j);
      int y = pixel / first.width, x = pixel % first.width;
      a[j].from_images(first, second, in + P::line(j), y, x);
      b[j].from_gradient(gradient, out + P::line(j), reach(y, tap / 3), reach(x, tap % 3));
    }
    run += gridDim.x;
  };
  block_product<false, false>((runs - blockIdx.x + gridDim.x - 1) / gridDim.x, fetch, [&](int i, int o, float4 sums) {
    if (in + i < ins && out + o < outs) store4(rows + blockIdx.x * row + (tap * ins + in + i) * outs + out + o, sums);
  });
}

// Layers between interleaved images, as matrix products whose operands are gathered on the way. Channels come in fours.
#pragma once

#include "product.cuh"

// The grid is groups of tiles of pixels × tiles of channels × phases. The pixels of a phase are a period apart, and so use the same taps.
// Going backward, the input is one gradient, the filter's inputs lie side by side, and there is no bias or LeakyReLU.
template <bool Backward>
DEVICE void wide_layer(const Image& out, const Image& first, const Image& second, const Filter& f, const float* bias, Reach reach, int ways) {
  using A = Operand<true>;
  using B = Operand<Backward>;
  int period = reach.period(), top = blockIdx.z >> reach.shift, left = reach.first_tap(blockIdx.z), channel = blockIdx.y * kTile;
  auto count = [&](int size, int from) { return (size - from + period - 1) >> reach.shift; };
  int taps = count(f.side, top) * count(f.side, left), chunks = (f.ins + kDepth - 1) / kDepth;
  unsigned width = max(1, count(out.width, left)), pixel = thread_index() / 32 / ways * kTile + threadIdx.x % 32;
  int2* pixels = shared<int2[kWarps][kTile]>()[threadIdx.x / 32];
  pixels[threadIdx.x % 32] = make_int2(left + pixel % width * period, top + pixel / width * period);
  sync_warp();

  int ky = top, kx = left, passed = 0;  // the steps of earlier taps
  auto fetch = [&](int step, A& a, B& b) {
    for (; step >= passed + chunks; passed += chunks)
      if (kx += period; kx >= f.side) kx = left, ky += period;
    int start = (step - passed) * kDepth;
#pragma unroll
    for (int j = 0; j < 4; j++) {
      int2 at = pixels[A::line(j)];
      if (int y = reach(at.y, ky), x = reach(at.x, kx); Backward)
        a.fours[j].from_gradient(first, start + A::depth(j), y, x);
      else
        a.fours[j].from_images(first, second, start + A::depth(j), y, x);
      int i = start + B::depth(j), o = channel + B::line(j);
      if (i < f.ins && o < f.outs)
        b.fours[j].values = load4(f.values + ((f.side * ky + kx) * f.tap_step + (Backward ? i + o * f.out_step : i * f.in_step + o)));
    }
  };
  tile_product<true, Backward>(ways, taps * chunks, fetch, [&](int row, int column, float4 z) {
    int2 at = pixels[row];
    if (column += channel; out.has(at.y, at.x) && column < out.channels)
      store4(out.values + out.index(column, at.y, at.x), Backward ? z : leaky(z + load4(bias + column)));
  });
}

TENSOR_KERNEL(wide_layer_forward, kBlock, 2, Image out, Image first, Image second, Filter f, const float* bias, Reach reach, int ways) {
  wide_layer<false>(out, first, second, f, bias, reach, ways);
}

TENSOR_KERNEL(wide_layer_backward, kBlock, 2, Image out, Image first, Image second, Filter f, const float* bias, Reach reach, int ways) {
  wide_layer<true>(out, first, second, f, bias, reach, ways);
}

// Writes the filter's part of rows that are `row` apart. reach leads from an input pixel to the gradient's.
// The grid is parts × tiles of the filter × taps.
TENSOR_KERNEL(wide_filter_gradient, kBlock, 2, float* rows, int row, Image first, Image second, Image gradient, Reach reach, int ins) {
  using P = Operand<false>;
  int outs = gradient.channels, across = (outs + kTile - 1) / kTile, in = blockIdx.y / across * kTile, out = blockIdx.y % across * kTile;
  int runs = (first.height * first.width + kDepth - 1) / kDepth, tap = blockIdx.z;
  auto fetch = [&](int step, P& a, P& b) {
    unsigned pixel = (step * gridDim.x + blockIdx.x) * kDepth + P::depth(0);
    int y = pixel / first.width, x = pixel % first.width;
#pragma unroll
    for (int j = 0; j < 4; j++) {
      a.fours[j].from_images(first, second, in + P::line(j), y, x);
      b.fours[j].from_gradient(gradient, out + P::line(j), reach(y, tap / 3), reach(x, tap % 3));
      if (++x == first.width) x = 0, y++;
    }
  };
  tile_product<false, false>(kWarps, (runs - blockIdx.x + gridDim.x - 1) / gridDim.x, fetch, [&](int i, int o, float4 sums) {
    if (in + i < ins && out + o < outs) store4(rows + blockIdx.x * row + (tap * ins + in + i) * outs + out + o, sums);
  });
}

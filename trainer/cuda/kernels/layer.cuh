// What the kernels of 3×3 layers share. One form serves convolutions, transposed ones, and the gradients of both by their inputs:
//
//   out[o, y, x] = Σ filter[ky, kx, i, o] · in[i, reach(y, ky), reach(x, kx)]
#pragma once

#include "threads.cuh"

constexpr float kSlope = 0.8f;

DEVICE float leaky(float z) { return fmaxf(z, kSlope * z); }
DEVICE float4 leaky(float4 z) { return make_float4(leaky(z.x), leaky(z.y), leaky(z.z), leaky(z.w)); }

// Takes a gradient back through the LeakyReLU that gave `gate`.
DEVICE float gated(float g, float gate) { return gate > 0 ? g : kSlope * g; }
DEVICE float2 gated(float2 g, float2 gate) { return make_float2(gated(g.x, gate.x), gated(g.y, gate.y)); }
DEVICE float4 gated(float4 g, float4 gate) { return make_float4(gated(g.x, gate.x), gated(g.y, gate.y), gated(g.z, gate.z), gated(g.w, gate.w)); }

struct Image {
  float* values;
  const float* gate;  // if not null, the values are a gradient, to be read through it
  int channels, height, width, channel_step, pixel_step;

  DEVICE bool has(int y, int x) const { return unsigned(y) < unsigned(height) && unsigned(x) < unsigned(width); }
  DEVICE int index(int channel, int y, int x) const { return (y * width + x) * pixel_step + channel * channel_step; }
  DEVICE float at(int i) const { return gate ? gated(values[i], gate[i]) : values[i]; }
};

struct Filter {
  const float* values;
  int side, ins, outs, tap_step, in_step, out_step;  // side is 3, or 1 for images of patches
};

// A tap reads position (scale·y + step·k + offset) / 2^shift, if that is whole. With a shift, scale is 1, step −1 and offset 0.
struct Reach {
  int scale, step, offset, shift;

  DEVICE int operator()(int y, int k) const { return (scale * y + step * k + offset) >> shift; }
  DEVICE int period() const { return 1 << shift; }
  DEVICE int first_tap(int y) const { return y & (period() - 1); }
};

// Ops that move and mix planes. A thread takes one of the output's n values.
#pragma once

#include "threads.cuh"

KERNEL(mix, kBlock, 1, int n, float* out, const float* x, int planes, int area, const float* matrix, int out_step, int in_step) {
  int i = thread_index();
  if (i >= n) return;
  float sum = 0;
  for (int in = 0; in < planes; in++) sum = fmaf(matrix[i / area * out_step + in * in_step], x[in * area + i % area], sum);
  out[i] = sum;
}

KERNEL(join, kBlock, 1, int n, float* out, const float* weight, const float* bias, const float* a, const float* b) {
  int i = thread_index();
  if (i < n) out[i] = fmaf(weight[0], a[i], fmaf(weight[1], b[i], *bias));
}

struct Axes {
  struct {
    int size, from, to;
  } axis[4];
};

KERNEL(rearrange, kBlock, 1, int n, float* out, const float* x, Axes axes) {
  unsigned i = thread_index(), from = 0, to = 0;
  if (i >= n) return;
#pragma unroll
  for (int a = 3; a >= 0; a--) {
    auto axis = axes.axis[a];
    from += i % axis.size * axis.from, to += i % axis.size * axis.to;
    i /= axis.size;
  }
  out[to] = x[from];
}

// Between places output position i of n among m inputs.
struct Between {
  int low, high;
  float share;
  DEVICE Between(int i, int n, int m) : low(i * (m - 1) / (n - 1)), high(min(low + 1, m - 1)), share(float(i * (m - 1) % (n - 1)) / (n - 1)) {}
  DEVICE float of(float at_low, float at_high) const { return fmaf(1 - share, at_low, share * at_high); }
};

KERNEL(stretch, kBlock, 1, int n, float* out, int out_width, const float* x, int height, int width) {
  int i = thread_index();
  if (i >= n) return;
  Between rows(i / out_width, n / out_width, height), columns(i % out_width, out_width, width);
  auto row = [&](int y) { return columns.of(x[y * width + columns.low], x[y * width + columns.high]); };
  out[i] = rows.of(row(rows.low), row(rows.high));
}

// Weighted sums, the losses' gradients and Adam. A thread takes one of n values.
#pragma once

#include "threads.cuh"

// Any input may be null, and out may be one of them.
KERNEL(weighted_sum, kBlock, 1, int n, float* out, const float* a, float a_weight, const float* b, float b_weight, const float* c, float c_weight) {
  int i = thread_index();
  if (i >= n) return;
  float sum = a ? a_weight * a[i] : 0;
  if (b) sum = fmaf(b_weight, b[i], sum);
  if (c) sum = fmaf(c_weight, c[i], sum);
  out[i] = sum;
}

// Either input may be null.
KERNEL(blend, kBlock, 1, int n, float* out, const float* a, const float* b, const float* share) {
  int i = thread_index();
  if (i < n) out[i] = fmaf(1 - *share, a ? a[i] : 0, b ? *share * b[i] : 0);
}

KERNEL(mean_square_backward, kBlock, 1, int n, float* dx, const float* x, const float* gradient) {
  int i = thread_index();
  if (i < n) dx[i] = 2 * *gradient / n * x[i];
}

KERNEL(mean_error_backward, kBlock, 1, int n, float* dx, const float* x, const float* target, const float* gradient) {
  int i = thread_index();
  if (i < n) dx[i] = x[i] == target[i] ? 0 : copysignf(1, x[i] - target[i]) * (*gradient / n);
}

// The rates are 1 − β, which a float holds more exactly than β.
KERNEL(adam, kBlock, 1, int n, float* weights, const float* gradient, float* mean, float* square, const float* schedule, float mean_rate,
       float square_rate, float epsilon) {
  int i = thread_index();
  if (i >= n) return;
  float g = gradient[i], m = fmaf(mean_rate, g - mean[i], mean[i]), v = fmaf(square_rate, fmaf(g, g, -square[i]), square[i]);
  mean[i] = m, square[i] = v;
  weights[i] -= schedule[0] * m / fmaf(sqrtf(v), schedule[1], epsilon);
}

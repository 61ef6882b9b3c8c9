// Short-time transforms, by the plan of package fourier. All frames lie side by side, as [rows, frames].
#pragma once

#include "threads.cuh"

struct Framing {
  const float* window;
  const int* slots;   // the row of each of a frame's samples
  const float* gain;  // of each of the sound's samples, with silence around it; if null, the sound is reflected
  int samples, frame, frames, hop, lead;
};

KERNEL(cut_frames, kBlock, 1, int n, float* rows, const float* sound, Framing f) {
  int i = thread_index();
  if (i >= n) return;
  int sample = i / f.frames, frame = i % f.frames, at = frame * f.hop + sample - f.lead;
  float value = 0;
  if (!f.gain)
    value = sound[min(abs(at), 2 * (f.samples - 1) - at)];
  else if (at >= 0 && at < f.samples)
    value = f.gain[at] * sound[at];
  rows[f.slots[sample] * f.frames + frame] = f.window[sample] * value;
}

// The transpose of cut_frames.
KERNEL(overlap_frames, kBlock, 1, int n, float* __restrict__ sound, const float* __restrict__ rows, Framing f) {
  int i = thread_index();
  if (i >= n) return;
  auto overlap = [&](int at) {
    float sum = 0;
    if (at += f.lead; at < 0) return sum;
    int first = at < f.frame ? 0 : (at - f.frame) / f.hop + 1, last = min(at / f.hop, f.frames - 1);
#pragma unroll 4
    for (int frame = first; frame <= last; frame++) {
      int sample = at - frame * f.hop;
      sum = fmaf(f.window[sample], rows[f.slots[sample] * f.frames + frame], sum);
    }
    return sum;
  };
  if (f.gain)
    sound[i] = f.gain[i] * overlap(i);
  else
    sound[i] = overlap(i) + (i > 0 ? overlap(-i) : 0) + (i < n - 1 ? overlap(2 * (n - 1) - i) : 0);
}

constexpr int kRowsPerThread = 8;

// out[batch] = M · in[batch], for M of size × size, stored by columns that are padded to kRowsPerThread.
// Each of n threads takes four columns of that many rows.
KERNEL(multiply_rows, kBlock, 1, int n, float* __restrict__ out, const float* __restrict__ in, const float* __restrict__ matrix, int size, int columns) {
  int i = thread_index(), groups = (size + kRowsPerThread - 1) / kRowsPerThread, quads = columns / 4;
  if (i >= n) return;
  int first = i / quads % groups * kRowsPerThread, start = i / quads / groups * size * columns + i % quads * 4;
  float4 sums[kRowsPerThread] = {};
#pragma unroll 8
  for (int k = 0; k < size; k++) {
    float4 x = load4(in + start + k * columns);
#pragma unroll
    for (int r = 0; r < kRowsPerThread; r += 4) {
      float4 m = load4(matrix + k * groups * kRowsPerThread + first + r);
      add_scaled(sums[r], m.x, x), add_scaled(sums[r + 1], m.y, x), add_scaled(sums[r + 2], m.z, x), add_scaled(sums[r + 3], m.w, x);
    }
  }
#pragma unroll
  for (int r = 0; r < kRowsPerThread; r++)
    if (first + r < size) store4(out + start + (first + r) * columns, sums[r]);
}

struct RowSum {
  int rows[2];
  float weights[2];
};

// Each of n threads takes four columns.
KERNEL(sum_rows, kBlock, 1, int n, float* out, const float* in, const RowSum* table, int columns) {
  int i = thread_index();
  if (i >= n) return;
  RowSum sum = table[4 * i / columns];
  in += 4 * i % columns;
  store4(out + 4 * i, sum.weights[0] * load4(in + sum.rows[0] * columns) + sum.weights[1] * load4(in + sum.rows[1] * columns));
}

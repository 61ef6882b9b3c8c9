// Reverberation, and the other ops on sounds.
#pragma once

#include "threads.cuh"

// Twelve, because threads that read 48 bytes apart meet in no bank of shared memory.
constexpr int kSamplesPerThread = 12, kSamplesPerBlock = kBlock * kSamplesPerThread, kTapsPerBlock = 1536;

struct Stretches {
  alignas(16) float sound[kSamplesPerBlock + kTapsPerBlock];
  alignas(16) float taps[kTapsPerBlock];  // last first
};

// A direct convolution. The grid is runs of samples × runs of taps, and each run of taps writes one row of parts.
// The backward pass is the same, with the sound and the result reversed in time.
KERNEL(convolve, kBlock, 2, float* rows, const float* sound, int samples, const float* response, int taps, int delay, int reversed) {
  auto& s = shared<Stretches>();
  int first = blockIdx.x * kSamplesPerBlock, last_tap = (blockIdx.y + 1) * kTapsPerBlock - 1, start = first + delay - last_tap;
  auto place = [&](int i) { return reversed ? samples - 1 - i : i; };
  bool heard = false;
  for (int i = threadIdx.x; i < kTapsPerBlock; i += kBlock) {
    s.taps[i] = last_tap - i < taps ? response[last_tap - i] : 0;
    heard |= s.taps[i] != 0;
  }
  for (int i = threadIdx.x; i < kSamplesPerBlock + kTapsPerBlock; i += kBlock)
    s.sound[i] = start + i >= 0 && start + i < samples ? sound[place(start + i)] : 0;

  // Most responses end in zeros, and half of the blocks lie before the sound's start.
  float sums[kSamplesPerThread] = {};
  if (largest_in_block<kBlock>(heard) != 0 && start + kSamplesPerBlock + kTapsPerBlock > 0) {
    for (int at = 0; at < kTapsPerBlock; at += kSamplesPerThread) {
      alignas(16) float x[2 * kSamplesPerThread], h[kSamplesPerThread];
#pragma unroll
      for (int i = 0; i < 2 * kSamplesPerThread; i += 4) store4(x + i, load4(s.sound + threadIdx.x * kSamplesPerThread + at + i));
#pragma unroll
      for (int i = 0; i < kSamplesPerThread; i += 4) store4(h + i, load4(s.taps + at + i));
#pragma unroll
      for (int k = 0; k < kSamplesPerThread; k++)
#pragma unroll
        for (int i = 0; i < kSamplesPerThread; i++) sums[i] = fmaf(h[k], x[i + k], sums[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < kSamplesPerThread; i++)
    if (int at = first + threadIdx.x * kSamplesPerThread + i; at < samples) rows[blockIdx.y * samples + place(at)] = sums[i];
}

DEVICE double nearest(double x, double step) { return step * rint(x / step); }

KERNEL(wrap, kBlock, 1, int n, float* out, const float* x, float period) {
  int i = thread_index();
  if (i < n) out[i] = x[i] - nearest(x[i], period);
}

KERNEL(round_to_step, kBlock, 1, int n, float* out, const float* x, float step, float limit) {
  int i = thread_index();
  if (i < n) out[i] = nearest(fabsf(x[i]) > limit ? copysignf(limit, x[i]) : x[i], step);
}

KERNEL(round_to_step_backward, kBlock, 1, int n, float* dx, const float* x, const float* gradient, float limit) {
  int i = thread_index();
  if (i < n) dx[i] = fabsf(x[i]) > limit ? 0 : gradient[i];
}

// energies is the sound's and the other's.
KERNEL(match_energy, kBlock, 1, int n, float* out, const float* sound, const float* energies, float floor) {
  int i = thread_index();
  if (i < n) out[i] = sqrtf((energies[1] + floor) / (energies[0] + floor)) * sound[i];
}

// overlap is the sum of gradient · sound. Either result may be null.
KERNEL(match_energy_backward, kBlock, 1, int n, float* d_sound, float* d_other, const float* sound, const float* other, const float* gradient,
       const float* energies, const float* overlap, float floor) {
  int i = thread_index();
  if (i >= n) return;
  float have = energies[0] + floor, want = energies[1] + floor, gain = sqrtf(want / have), by_gain = gain * *overlap;
  if (d_sound) d_sound[i] = fmaf(gain, gradient[i], -by_gain / have * sound[i]);
  if (d_other) d_other[i] = by_gain / want * other[i];
}

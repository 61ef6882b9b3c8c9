// Magnitude and phase. A spectrum is two planes of n bins, real and imaginary, and a thread takes one bin.
#pragma once

#include "threads.cuh"

DEVICE float2 times(float2 a, float2 b) { return make_float2(fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)); }

DEVICE void set_bin(float* spectrum, int n, int i, float2 z) { spectrum[i] = z.x, spectrum[n + i] = z.y; }

struct Polar {
  float radius;
  float2 direction;  // 1 at a zero bin
  DEVICE Polar(const float* spectrum, int n, int i) : radius(hypotf(spectrum[i], spectrum[n + i])) {
    direction = radius == 0 ? make_float2(1, 0) : make_float2(spectrum[i] / radius, spectrum[n + i] / radius);
  }
};

KERNEL(polar, kBlock, 1, int n, float* out, const float* spectrum, int phase) {
  int i = thread_index();
  if (i >= n) return;
  float real = spectrum[i] + 0.0f, imaginary = spectrum[n + i] + 0.0f;  // no zero stays negative
  out[i] = phase ? atan2f(imaginary, real) : hypotf(real, imaginary);
}

KERNEL(polar_backward, kBlock, 1, int n, float* d_spectrum, const float* spectrum, const float* gradient, int phase) {
  int i = thread_index();
  if (i >= n) return;
  Polar z(spectrum, n, i);
  float2 slope = z.radius == 0 ? make_float2(0, 0) : phase ? make_float2(0, gradient[i] / z.radius) : make_float2(gradient[i], 0);
  set_bin(d_spectrum, n, i, times(z.direction, slope));
}

// The change is worked out relative to the bin's direction, so that a faint one is not lost in a difference.
// Either watermark may be null.
KERNEL(modulate, kBlock, 1, int n, float* change, const float* spectrum, const float* magnitude, const float* phase) {
  int i = thread_index();
  if (i >= n) return;
  Polar z(spectrum, n, i);
  float more = magnitude ? magnitude[i] : 0, sine = 0, cosine = 1;
  if (phase) sincosf(phase[i] / 2, &sine, &cosine);
  float chord = 2 * (z.radius + more) * sine;
  set_bin(change, n, i, times(z.direction, make_float2(fmaf(-chord, sine, more), chord * cosine)));
}

KERNEL(modulate_backward, kBlock, 1, int n, float* d_magnitude, float* d_phase, const float* spectrum, const float* magnitude, const float* phase,
       const float* gradient) {
  int i = thread_index();
  if (i >= n) return;
  Polar z(spectrum, n, i);
  float sine = 0, cosine = 1;
  if (phase) sincosf(phase[i], &sine, &cosine);
  float2 marked = times(z.direction, make_float2(cosine, sine));
  float2 along = times(make_float2(gradient[i], gradient[n + i]), make_float2(marked.x, -marked.y));
  if (d_magnitude) d_magnitude[i] = along.x;
  if (d_phase) d_phase[i] = along.y * (z.radius + (magnitude ? magnitude[i] : 0));
}

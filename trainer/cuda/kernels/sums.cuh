// Long sums. Blocks each write a row of parts, which add_parts then adds in order.
#pragma once

#include "threads.cuh"

// Adds rows [parts, first_size + second_size], scales the sum, and deals it to two tensors. A block takes 32 columns.
KERNEL(add_parts, kBlock, 1, float* first, int first_size, float* second, int second_size, const float* rows, int parts, float scale) {
  auto& sums = shared<float[kBlock / 32][32]>();
  int size = first_size + second_size, lane = threadIdx.x % 32, warp = threadIdx.x / 32, column = blockIdx.x * 32 + lane;
  float sum = 0;
  if (column < size) {
#pragma unroll 4
    for (int part = warp; part < parts; part += kBlock / 32) sum += rows[part * size + column];
  }
  sums[warp][lane] = sum;
  __syncthreads();
  if (warp > 0 || column >= size) return;
  for (int other = 1; other < kBlock / 32; other++) sum += sums[other][lane];
  if (column < first_size)
    first[column] = scale * sum;
  else
    second[column - first_size] = scale * sum;
}

enum Term { kProduct, kDistance, kFirstAlone };

// For each pair of a plane of a and one of b, sums a term of their values. The grid is parts × a's planes × b's.
KERNEL(sum_terms, kBlock, 1, float* __restrict__ rows, const float* __restrict__ a, const float* __restrict__ b, int area, int term) {
  a += blockIdx.y * area, b += blockIdx.z * area;
  float sum[1] = {0};
#pragma unroll 4
  for (int i = thread_index(); i < area; i += gridDim.x * kBlock)
    sum[0] += term == kProduct ? a[i] * b[i] : term == kDistance ? fabsf(a[i] - b[i]) : a[i];
  float total = sum_block(sum);
  if (threadIdx.x == 0) rows[(blockIdx.x * gridDim.y + blockIdx.y) * gridDim.z + blockIdx.z] = total;
}

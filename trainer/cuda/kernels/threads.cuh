// Twos and fours of floats, and sums across threads.
#pragma once

constexpr int kBlock = 256;  // threads, unless a kernel says otherwise

DEVICE int thread_index() { return blockIdx.x * kBlock + threadIdx.x; }

DEVICE float4 splat(float x) { return make_float4(x, x, x, x); }
DEVICE float4 load4(const float* from) { return *reinterpret_cast<const float4*>(from); }
DEVICE void store4(float* to, float4 v) { *reinterpret_cast<float4*>(to) = v; }
DEVICE float4 operator+(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }
DEVICE float4 operator*(float a, float4 b) { return make_float4(a * b.x, a * b.y, a * b.z, a * b.w); }
DEVICE float component(float4 v, int i) { return i == 0 ? v.x : i == 1 ? v.y : i == 2 ? v.z : v.w; }

DEVICE void add_dot(float& sum, float2 a, float2 b) { sum = fmaf(a.y, b.y, fmaf(a.x, b.x, sum)); }
DEVICE void add_dot(float& sum, float4 a, float4 b) { sum = fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum)))); }

DEVICE void add_scaled(float2& sum, float a, float2 b) { sum = make_float2(fmaf(a, b.x, sum.x), fmaf(a, b.y, sum.y)); }
DEVICE void add_scaled(float4& sum, float a, float4 b) {
  sum = make_float4(fmaf(a, b.x, sum.x), fmaf(a, b.y, sum.y), fmaf(a, b.z, sum.z), fmaf(a, b.w, sum.w));
}

// Sums each value over the lanes whose numbers differ only in the bits from `low` up to, and without, `high`.
template <class T, int N>
DEVICE void sum_lanes(T (&values)[N], int low, int high) {
#pragma unroll
  for (int mask = low; mask < high; mask *= 2) {
    T theirs[N];
    exchange(theirs, values, mask);
#pragma unroll
    for (int i = 0; i < N; i++) values[i] += theirs[i];
  }
}

// Two lanes whose numbers differ in the bit of mask sum their values. The lower gets the first half of the sums, and the other the rest.
template <int N>
DEVICE void sum_halves(float (&sums)[N], const float (&values)[2 * N], int mask) {
  bool upper = threadIdx.x & mask;
  float given[N];
#pragma unroll
  for (int i = 0; i < N; i++) given[i] = upper ? values[i] : values[N + i];
  exchange(sums, given, mask);
#pragma unroll
  for (int i = 0; i < N; i++) sums[i] += upper ? values[N + i] : values[i];
}

// Gives thread i < N the sum of values[i] over the block. A kernel may call it once.
template <int N>
DEVICE float sum_block(float (&values)[N]) {
  auto& warps = shared<float[kBlock / 32][N]>();
  sum_lanes(values, 1, 32);
  if (threadIdx.x % 32 == 0) {
#pragma unroll
    for (int i = 0; i < N; i++) warps[threadIdx.x / 32][i] = values[i];
  }
  __syncthreads();
  float sum = 0;
  if (threadIdx.x < N)
    for (auto& warp : warps) sum += warp[threadIdx.x];
  return sum;
}

// The bits of the block's largest magnitude. It is a barrier, and another must come before the next call.
template <int Threads>
DEVICE unsigned largest_in_block(float magnitude) {
  auto& warps = shared<unsigned[Threads / 32]>();
  unsigned largest = warp_max(__float_as_uint(magnitude));
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = largest;
  __syncthreads();
  for (unsigned warp : warps) largest = max(largest, warp);
  return largest;
}

DEVICE float largest(float so_far, float4 v) { return fmaxf(fmaxf(so_far, fmaxf(fabsf(v.x), fabsf(v.y))), fmaxf(fabsf(v.z), fabsf(v.w))); }

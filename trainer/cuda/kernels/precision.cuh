// Tensor cores take 11 bits of a value. Unless kHalf, further products take the next 11.
#pragma once

#ifdef HALF_PRECISION
constexpr bool kHalf = true;
#define TENSOR_KERNEL(name, ...) KERNEL(name##_half, __VA_ARGS__)
#else
constexpr bool kHalf = false;
#define TENSOR_KERNEL KERNEL
#endif

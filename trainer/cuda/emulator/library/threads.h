// Runs a kernel's threads on one host thread, each on its own stack.
#pragma once

#include <map>
#include <string>
#include <vector>

struct Index {
  unsigned x, y, z;
};

extern Index threadIdx, blockIdx, blockDim, gridDim;
extern unsigned long block_serial;
extern unsigned launch_shared_bytes;

struct Kernel {
  std::string name;
  void (*run)(void** arguments);
  std::vector<size_t> argument_sizes;
  unsigned most_threads;
  unsigned most_shared_bytes = 48 << 10;
};

std::map<std::string, Kernel>& kernels();

// Backward reverses the order of blocks, warps and lanes. A kernel without races gives the same bits either way.
void run_grid(const Kernel& kernel, Index grid, unsigned threads, unsigned shared_bytes, void** arguments, bool backward);

// Ends the process, for what would be undefined on a GPU.
[[noreturn]] void crash(const char* why);

inline void require(bool holds, const char* otherwise) {
  if (!holds) crash(otherwise);
}

// The calls that a kernel's thread makes.

void __syncthreads();

// Waits for the warp's other lanes. The last to come runs the operation on all their operands.
void meet_warp(void* operands, void (*operation)(void* const* lanes));

// The 16 bytes arrive only at finish_copies, and are NaN until then.
void copy_soon(void* to, const void* from);
void finish_copies();

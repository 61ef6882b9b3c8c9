#include "threads.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

Index threadIdx, blockIdx, blockDim, gridDim;
unsigned long block_serial;
unsigned launch_shared_bytes;

std::map<std::string, Kernel>& kernels() {
  static std::map<std::string, Kernel> all;
  return all;
}

namespace {

// Where a thread left off. swapcontext would do, but makes a system call each time.
struct Place {
  void *stack, *next, *frame;
};

__attribute__((always_inline)) inline void jump(Place* from, Place* to) {
  asm volatile(
      "lea 1f(%%rip), %%rax; mov %%rsp, (%0); mov %%rax, 8(%0); mov %%rbp, 16(%0);"
      "mov (%1), %%rsp; mov 16(%1), %%rbp; jmp *8(%1); 1:"
      : "+D"(from), "+S"(to)
      :
      : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "memory", "cc");
}

enum State { kReady, kAtWarp, kAtBarrier, kDone };

struct Thread {
  Place place;
  State state;
  std::vector<std::pair<void*, const void*>> copies;
};

constexpr int kMostThreads = 1024, kStack = (64 << 10) + 4288;  // not a power of two, or all stacks would share cache lines
alignas(64) char stacks[kMostThreads][kStack];
Thread threads[kMostThreads];
Place host;

const Kernel* running;
void** running_arguments;
unsigned flip;  // of the thread's number, to reverse the lanes
unsigned first_warp, warp_step;

// The warp that runs. It goes on until all its lanes are at a barrier or done, so that warps drift as far apart as they may.
int waiting;
void* operands[32];
void (*operation)(void* const*);

Thread* next_thread() {
  unsigned warp = threadIdx.x / 32;
  if (unsigned lane = (threadIdx.x ^ flip) % 32 + 1; lane < 32 && threads[(32 * warp + lane) ^ flip].state == kReady) {
    threadIdx.x = (32 * warp + lane) ^ flip;
    return &threads[threadIdx.x];
  }
  if (waiting == 32) {
    operation(operands);
    for (waiting = 0; Thread & lane : *reinterpret_cast<Thread(*)[32]>(threads + 32 * warp)) lane.state = kReady;
  }
  require(waiting == 0, "only some lanes of a warp came to an operation that needs all");
  for (bool released = false;; released = true, warp = first_warp) {
    for (; warp < blockDim.x / 32; warp += warp_step)
      for (unsigned lane = 0; lane < 32; lane++)
        if (threadIdx.x = (32 * warp + lane) ^ flip; threads[threadIdx.x].state == kReady) return &threads[threadIdx.x];
    if (released) return nullptr;
    unsigned held = 0;
    for (unsigned i = 0; i < blockDim.x; i++)
      if (threads[i].state == kAtBarrier) threads[i].state = kReady, held++;
    if (held == 0) return nullptr;
    require(held == blockDim.x, "only some threads of a block came to a barrier");
  }
}

// It is not inlined, so that callers save their vector registers.
__attribute__((noipa)) void pause(State state) {
  Thread& self = threads[threadIdx.x];
  self.state = state;
  Thread* next = next_thread();
  jump(&self.place, next ? &next->place : &host);
}

// Threads that end without waiting leave their stack to the next, which saves most switches.
[[noreturn]] void thread_main() {
  for (;;) {
    running->run(running_arguments);
    Thread& self = threads[threadIdx.x];
    require(self.copies.empty(), "a thread ended with copies under way");
    self.state = kDone;
    Thread* next = next_thread();
    if (!next || next->place.next != reinterpret_cast<void*>(thread_main)) jump(&self.place, next ? &next->place : &host);
  }
}

__attribute__((noipa)) void run_block() {
  block_serial++;
  for (unsigned i = 0; i < blockDim.x; i++) {
    threads[i].place = {stacks[i] + kStack - 8, reinterpret_cast<void*>(thread_main), nullptr};  // as if just called
    threads[i].state = kReady;
  }
  threadIdx.x = 32 * first_warp ^ flip;
  jump(&host, &threads[threadIdx.x].place);
}

}  // namespace

void crash(const char* why) {
  fprintf(stderr, "emulated GPU: %s: %s\n", running->name.c_str(), why);
  _Exit(70);
}

void run_grid(const Kernel& kernel, Index grid, unsigned block, unsigned shared_bytes, void** arguments, bool backward) {
  running = &kernel, running_arguments = arguments;
  gridDim = grid, blockDim = {block, 1, 1}, launch_shared_bytes = shared_bytes;
  flip = backward ? 31 : 0, first_warp = backward ? block / 32 - 1 : 0, warp_step = backward ? -1 : 1;
  for (size_t blocks = size_t(grid.x) * grid.y * grid.z, i = 0; i < blocks; i++) {
    size_t n = backward ? blocks - 1 - i : i;
    blockIdx = {unsigned(n % grid.x), unsigned(n / grid.x % grid.y), unsigned(n / grid.x / grid.y)};
    run_block();
  }
}

void __syncthreads() { pause(kAtBarrier); }

void meet_warp(void* lane_operands, void (*lane_operation)(void* const*)) {
  require(waiting++ == 0 || operation == lane_operation, "the lanes of a warp came to different operations");
  operands[threadIdx.x % 32] = lane_operands, operation = lane_operation;
  pause(kAtWarp);
}

void copy_soon(void* to, const void* from) {
  require((uintptr_t(to) | uintptr_t(from)) % 16 == 0, "a copy is not aligned");
  memset(to, 0xff, 16);
  threads[threadIdx.x].copies.push_back({to, from});
}

void finish_copies() {
  for (auto [to, from] : threads[threadIdx.x].copies) memcpy(to, from, 16);
  threads[threadIdx.x].copies.clear();
}

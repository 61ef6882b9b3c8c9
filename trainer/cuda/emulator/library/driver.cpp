// A stand-in for libcuda.so.1. emulator.go lists the variables that steer it.
//
// With CUDA_HEADER defined it is built on the real cuda.h, which then checks the signatures, layouts and numbers that Go uses.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>
#include <sstream>

#include "api.h"
#include "threads.h"

struct CUctx_st {
  int gpu;
};

struct CUmod_st {
  std::string ptx;
};

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS_v2 launch;
  std::vector<std::string> arguments;
  std::set<size_t> after;
};

struct CUgraph_st {
  std::vector<CUgraphNode_st> nodes;
};

namespace {

std::mutex one_at_a_time;
thread_local CUcontext current;
CUctx_st contexts[8];
std::map<CUdeviceptr, size_t> allocations;
size_t allocated;

std::string setting(const char* name, const char* otherwise = "") { return getenv(name) ? getenv(name) : otherwise; }

std::vector<std::string> split(const std::string& list) {
  std::vector<std::string> all;
  std::istringstream text(list);
  for (std::string entry; getline(text, entry, ',');) all.push_back(entry);
  return all;
}

std::string kind(int gpu) { return split(setting("EMULATED_GPUS", "sound")).at(gpu); }

// A GPU's UUID is its number, in the last of 16 bytes.
std::vector<int> visible() {
  std::vector<int> gpus;
  size_t count = split(setting("EMULATED_GPUS", "sound")).size();
  for (auto& entry : split(setting("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7"))) {
    bool uuid = entry.size() == 40 && entry.starts_with("GPU-00000000-0000-0000-0000-00000000000");
    if ((!uuid && entry.size() != 1) || size_t(entry.back() - '0') >= count) break;
    gpus.push_back(entry.back() - '0');
  }
  return gpus;
}

bool marked(const char* fault, int gpu) {
  return getenv("EMULATED_FAULTS") && access((setting("EMULATED_FAULTS") + "/" + fault + std::to_string(gpu)).c_str(), F_OK) == 0;
}

// Runs a call that needs a context.
template <class Call>
CUresult in_context(Call call) {
  if (!current) return CUDA_ERROR_INVALID_CONTEXT;
  if (marked("lost", current->gpu)) return CUDA_ERROR_LAUNCH_FAILED;
  std::lock_guard lock(one_at_a_time);
  if constexpr (std::is_void_v<decltype(call())>)
    return call(), CUDA_SUCCESS;
  else
    return call();
}

template <class Call>
CUresult on_memory(CUdeviceptr address, size_t bytes, Call call) {
  return in_context([&] {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin() || address + bytes > std::prev(after)->first + std::prev(after)->second) return CUDA_ERROR_INVALID_VALUE;
    return call(reinterpret_cast<char*>(address)), CUDA_SUCCESS;
  });
}

bool backward() { return setting("EMULATED_ORDER") == "backward"; }

constexpr size_t kPage = 4096, kGuard = 1 << 20;
size_t whole_pages(size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

Kernel& kernel_of(CUfunction function) { return *reinterpret_cast<Kernel*>(function); }

bool valid(const CUDA_KERNEL_NODE_PARAMS_v2& l) {
  return l.func && l.kernelParams && !l.extra && l.gridDimX - 1 < 0x7fffffff && l.gridDimY - 1 < 65535 && l.gridDimZ - 1 < 65535 &&
         l.blockDimX - 1 < kernel_of(l.func).most_threads && l.blockDimX % 32 == 0 && l.blockDimY == 1 && l.blockDimZ == 1 &&
         l.sharedMemBytes <= kernel_of(l.func).most_shared_bytes;
}

// The driver copies the arguments during the call.
CUgraphNode_st node_of(const CUDA_KERNEL_NODE_PARAMS_v2& launch) {
  CUgraphNode_st node{launch, {}, {}};
  for (size_t size : kernel_of(launch.func).argument_sizes) node.arguments.emplace_back(static_cast<char*>(launch.kernelParams[node.arguments.size()]), size);
  return node;
}

void run(CUgraphNode_st& node) {
  auto& l = node.launch;
  if (kind(current->gpu) == "wrong" && kernel_of(l.func).name == "add_parts") return;
  std::vector<void*> arguments;
  for (auto& bytes : node.arguments) arguments.push_back(bytes.data());
  run_grid(kernel_of(l.func), {l.gridDimX, l.gridDimY, l.gridDimZ}, l.blockDimX, l.sharedMemBytes, arguments.data(), backward());
}

const std::map<int, std::pair<const char*, const char*>> errors = {
    {CUDA_ERROR_INVALID_VALUE, {"CUDA_ERROR_INVALID_VALUE", "invalid argument"}},
    {CUDA_ERROR_OUT_OF_MEMORY, {"CUDA_ERROR_OUT_OF_MEMORY", "out of memory"}},
    {CUDA_ERROR_NO_DEVICE, {"CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"}},
    {CUDA_ERROR_INVALID_CONTEXT, {"CUDA_ERROR_INVALID_CONTEXT", "invalid device context"}},
    {CUDA_ERROR_INVALID_PTX, {"CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"}},
    {CUDA_ERROR_NOT_FOUND, {"CUDA_ERROR_NOT_FOUND", "named symbol not found"}},
    {CUDA_ERROR_LAUNCH_FAILED, {"CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"}},
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, {"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "system has unsupported display driver / cuda driver combination"}},
};

}  // namespace

#define API extern "C" __attribute__((visibility("default"))) CUresult

API cuGetErrorName(CUresult error, const char** name) { return *name = errors.at(error).first, CUDA_SUCCESS; }
API cuGetErrorString(CUresult error, const char** text) { return *text = errors.at(error).second, CUDA_SUCCESS; }

API cuInit(unsigned) {
  return setting("EMULATED_DRIVER") == "broken" ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : visible().empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

API cuDriverGetVersion(int* version) { return *version = setting("EMULATED_DRIVER") == "old" ? 11080 : 12000, CUDA_SUCCESS; }
API cuDeviceGetCount(int* count) { return *count = visible().size(), CUDA_SUCCESS; }
API cuDeviceGet(CUdevice* device, int ordinal) { return *device = visible().at(ordinal), CUDA_SUCCESS; }
API cuDeviceGetName(char* name, int size, CUdevice) { return snprintf(name, size, "Emulated GPU"), CUDA_SUCCESS; }
API cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return *uuid = {}, uuid->bytes[15] = device, CUDA_SUCCESS; }

API cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR && attribute != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) return CUDA_ERROR_INVALID_VALUE;
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : kind(device) == "old" ? 7 : 8;
  return CUDA_SUCCESS;
}

API cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return *context = &(contexts[device] = {device}), CUDA_SUCCESS; }
API cuDevicePrimaryCtxRelease_v2(CUdevice) { return CUDA_SUCCESS; }
API cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }
API cuCtxSynchronize() { return in_context([] {}); }

API cuModuleLoadDataEx(CUmodule* module, const void* ptx, unsigned count, CUjit_option* options, void** values) {
  return in_context([&] {
    if (kind(current->gpu) != "uncompiled") return *module = new CUmod_st{static_cast<const char*>(ptx)}, CUDA_SUCCESS;
    auto option = [&](CUjit_option name) { return values[std::find(options, options + count, name) - options]; };
    snprintf(static_cast<char*>(option(CU_JIT_ERROR_LOG_BUFFER)), size_t(option(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)), "ptxas fatal\n: no such target");
    return CUDA_ERROR_INVALID_PTX;
  });
}

API cuModuleUnload(CUmodule module) { return in_context([&] { delete module; }); }

API cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&] {
    if (module->ptx.find(std::string(".entry ") + name + "(") == std::string::npos) return CUDA_ERROR_NOT_FOUND;
    return *function = reinterpret_cast<CUfunction>(&kernels().at(name)), CUDA_SUCCESS;
  });
}

API cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return in_context([&] {
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > 99 << 10) return CUDA_ERROR_INVALID_VALUE;  // the limit of sm_86
    return kernel_of(function).most_shared_bytes = value, CUDA_SUCCESS;
  });
}

// Memory is full of NaN, and lies against pages that fault: after it, or going backward before it.
API cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return in_context([&] {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (allocated + bytes > std::stoull(setting("EMULATED_MEMORY", "8000000000")) || marked("full", current->gpu)) return CUDA_ERROR_OUT_OF_MEMORY;
    size_t room = whole_pages(bytes);
    char* start = static_cast<char*>(mmap(nullptr, room + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + kGuard;
    if (mprotect(start, room, PROT_READ | PROT_WRITE) != 0) return CUDA_ERROR_OUT_OF_MEMORY;
    memset(start, 0xff, room);
    *address = CUdeviceptr(start + (backward() ? 0 : (room - bytes) / 16 * 16));
    return allocated += allocations[*address] = bytes, CUDA_SUCCESS;
  });
}

API cuMemFree_v2(CUdeviceptr address) {
  return in_context([&] {
    auto freed = allocations.extract(address);
    if (!freed) return CUDA_ERROR_INVALID_VALUE;
    munmap(reinterpret_cast<void*>(address / kPage * kPage - kGuard), whole_pages(freed.mapped()) + 2 * kGuard);
    return allocated -= freed.mapped(), CUDA_SUCCESS;
  });
}

API cuMemsetD32_v2(CUdeviceptr address, unsigned value, size_t words) {
  return on_memory(address, 4 * words, [&](char* to) { std::fill_n(reinterpret_cast<unsigned*>(to), words, value); });
}

API cuMemcpyHtoD_v2(CUdeviceptr address, const void* from, size_t bytes) { return on_memory(address, bytes, [&](char* to) { memcpy(to, from, bytes); }); }
API cuMemcpyDtoH_v2(void* to, CUdeviceptr address, size_t bytes) { return on_memory(address, bytes, [&](char* from) { memcpy(to, from, bytes); }); }

API cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   CUstream stream, void** arguments, void** extra) {
  return in_context([&] {
    CUDA_KERNEL_NODE_PARAMS_v2 launch{function, x, y, z, block_x, block_y, block_z, shared, arguments, extra, nullptr, nullptr};
    if (!valid(launch) || stream) return CUDA_ERROR_INVALID_VALUE;
    auto node = node_of(launch);
    return run(node), CUDA_SUCCESS;
  });
}

API cuGraphCreate(CUgraph* graph, unsigned) { return *graph = new CUgraph_st, CUDA_SUCCESS; }
API cuGraphDestroy(CUgraph graph) { return delete graph, CUDA_SUCCESS; }
API cuGraphExecDestroy(CUgraphExec graph) { return cuGraphDestroy(reinterpret_cast<CUgraph>(graph)); }

// A node's handle is its number, from 1.
API cuGraphAddKernelNode_v2(CUgraphNode* handle, CUgraph graph, const CUgraphNode* after, size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* launch) {
  return in_context([&] {
    if (!valid(*launch)) return CUDA_ERROR_INVALID_VALUE;
    auto node = node_of(*launch);
    for (size_t i = 0; i < count; i++)
      if (size_t earlier = size_t(after[i]) - 1; earlier >= graph->nodes.size() || !node.after.insert(earlier).second) return CUDA_ERROR_INVALID_VALUE;
    graph->nodes.push_back(node);
    return *handle = reinterpret_cast<CUgraphNode>(graph->nodes.size()), CUDA_SUCCESS;
  });
}

API cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return in_context([&] { *executable = reinterpret_cast<CUgraphExec>(new CUgraph_st(*graph)); });
}

// Going backward, the last node that may run always does.
API cuGraphLaunch(CUgraphExec graph, CUstream) {
  return in_context([&] {
    auto& nodes = reinterpret_cast<CUgraph>(graph)->nodes;
    std::vector<bool> done(nodes.size());
    auto ready = [&](size_t i) { return !done[i] && std::ranges::all_of(nodes[i].after, [&](size_t earlier) -> bool { return done[earlier]; }); };
    for (size_t count = 0; count < nodes.size(); count++) {
      size_t next = backward() ? nodes.size() - 1 : count;
      while (!ready(next)) next--;
      run(nodes[next]), done[next] = true;
    }
  });
}

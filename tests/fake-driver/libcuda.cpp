// A libcuda.so.1 with no GPU behind it, so that the real libgstcuda can make contexts, streams and
// pools anywhere. It runs no kernels. FAKE_GPUS sets how many GPUs it reports,
// and makes it print a line for each context. FAKE_FULL_GPU names one with no memory for a context.
// Once the file that FAKE_DEATH_FILE names exists, a query of a stream finds the context dead.
//
// It is strict where that finds faults: device addresses cannot be read by the host, calls need a
// context, and a queued copy does not happen until someone waits for its stream.
#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace {

// Set in device addresses, so that the host faults if it reads one.
constexpr CUdeviceptr kDeviceBit = 1ULL << 62;
constexpr size_t kDeviceBytes = size_t{1} << 30;

struct Allocation {
  size_t size;
  bool on_device;
};

std::recursive_mutex driver_lock;
std::map<const void*, Allocation> allocations;
std::map<CUstream, std::vector<CUDA_MEMCPY2D>> queued;
// Streams under graph capture. The tests invalidate each capture at once, so all work on one fails.
std::set<CUstream> captured;
size_t device_bytes_in_use = 0;
thread_local int context_depth = 0;

char* host_address(CUdeviceptr address) {
  return reinterpret_cast<char*>(address & ~kDeviceBit);  // NOLINT(performance-no-int-to-ptr)
}

bool is_allocated(const void* address, size_t bytes, bool on_device) {
  auto next = allocations.upper_bound(address);
  if (next == allocations.begin()) return false;
  const auto& [start, allocation] = *--next;
  return allocation.on_device == on_device && static_cast<const char*>(address) + bytes <=
                                                  static_cast<const char*>(start) + allocation.size;
}

const char* source(const CUDA_MEMCPY2D& copy) {
  return copy.srcMemoryType == CU_MEMORYTYPE_HOST ? static_cast<const char*>(copy.srcHost)
                                                  : host_address(copy.srcDevice);
}

char* target(const CUDA_MEMCPY2D& copy) {
  return copy.dstMemoryType == CU_MEMORYTYPE_HOST ? static_cast<char*>(copy.dstHost)
                                                  : host_address(copy.dstDevice);
}

void finish(CUstream stream) {
  for (const CUDA_MEMCPY2D& copy : queued[stream]) {
    for (size_t row = 0; row < copy.Height; row++) {
      std::memcpy(target(copy) + row * copy.dstPitch, source(copy) + row * copy.srcPitch,
                  copy.WidthInBytes);
    }
  }
  queued[stream].clear();
}

template <typename Work>
CUresult in_context(const Work& work) {
  const std::lock_guard lock(driver_lock);
  return context_depth > 0 ? work() : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult allocate(void** address, size_t size, bool on_device) {
  return in_context([&] {
    if (on_device && device_bytes_in_use + size > kDeviceBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    *address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    allocations[*address] = {size, on_device};
    if (on_device) device_bytes_in_use += size;
    return CUDA_SUCCESS;
  });
}

CUresult release(void* address) {
  return in_context([&] {
    for (const auto& entry : queued) finish(entry.first);
    const Allocation allocation = allocations.extract(address).mapped();
    if (allocation.on_device) device_bytes_in_use -= allocation.size;
    munmap(address, allocation.size);
    return CUDA_SUCCESS;
  });
}

// A handle for a context or a stream only has to be unique.
void* new_handle() {
  static std::atomic<uintptr_t> count = 0;
  return reinterpret_cast<void*>(++count << 8);  // NOLINT(performance-no-int-to-ptr)
}

int gpu_count() {
  const char* wanted = std::getenv("FAKE_GPUS");
  return wanted != nullptr ? std::stoi(wanted) : 1;
}

template <typename T, typename Value>
CUresult give(T* result, Value value) {
  if (result != nullptr) *result = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned /*flags*/) {
  return std::getenv("FAKE_MISMATCH") != nullptr ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) { return give(version, 11000); }
CUresult cuGetErrorName(CUresult /*error*/, const char** name) { return give(name, "FAKE_ERROR"); }
CUresult cuGetErrorString(CUresult error, const char** text) {
  if (error == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH) return give(text, "mismatched driver");
  return give(text,
              error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "a misuse of the fake driver");
}

CUresult cuDeviceGetCount(int* count) { return give(count, gpu_count()); }
CUresult cuDeviceGet(CUdevice* device, int index) {
  return index < gpu_count() ? give(device, index) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int /*length*/, CUdevice /*device*/) {
  return give(name, '\0');
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  return give(value, which == CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT ? 512 : 0);
}
CUresult cuDeviceCanAccessPeer(int* can, CUdevice /*device*/, CUdevice /*peer*/) {
  return give(can, 0);
}

CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  const char* full = std::getenv("FAKE_FULL_GPU");
  if (full != nullptr && std::to_string(device) == full) return CUDA_ERROR_OUT_OF_MEMORY;
  if (std::getenv("FAKE_GPUS") != nullptr) std::printf("a context on GPU %d\n", device);
  context_depth++;
  return give(context, static_cast<CUcontext>(new_handle()));
}
CUresult cuCtxDestroy_v2(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent_v2(CUcontext /*context*/) {
  context_depth++;
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent_v2(CUcontext* context) {
  context_depth--;
  return give(context, nullptr);
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context([&] { return give(stream, static_cast<CUstream>(new_handle())); });
}
CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context([&] {
    captured.insert(stream);
    return CUDA_SUCCESS;
  });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* /*graph*/) {
  return in_context([&] {
    captured.erase(stream);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  });
}
CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&] {
    if (captured.contains(stream)) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    finish(stream);
    return CUDA_SUCCESS;
  });
}
CUresult cuStreamQuery(CUstream /*stream*/) {
  const char* sign = std::getenv("FAKE_DEATH_FILE");
  const bool is_dead = sign != nullptr && access(sign, F_OK) == 0;
  return in_context([&] { return is_dead ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_NOT_READY; });
}
CUresult cuStreamDestroy_v2(CUstream stream) {
  return in_context([&] {
    finish(stream);
    queued.erase(stream);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  void* memory = nullptr;
  const CUresult result = allocate(&memory, size, true);
  *address = reinterpret_cast<CUdeviceptr>(memory) | kDeviceBit;
  return result;
}
CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                            unsigned /*element*/) {
  *pitch = (width + 511) / 512 * 512;
  return cuMemAlloc_v2(address, *pitch * height);
}
CUresult cuMemAllocHost_v2(void** address, size_t size) { return allocate(address, size, false); }
CUresult cuMemFree_v2(CUdeviceptr address) { return release(host_address(address)); }
CUresult cuMemFreeHost(void* address) { return release(address); }
CUresult cuMemGetInfo_v2(size_t* available, size_t* total) {
  *total = kDeviceBytes;
  return in_context([&] { return give(available, kDeviceBytes - device_bytes_in_use); });
}
CUresult cuMemHostGetFlags(unsigned* flags, void* address) {
  return in_context(
      [&] { return is_allocated(address, 1, false) ? give(flags, 0) : CUDA_ERROR_INVALID_VALUE; });
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return in_context([&] {
    if (captured.contains(stream)) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    bool pageable = false;
    const auto is_valid = [&](CUmemorytype type, const void* address, size_t pitch) {
      const bool on_device = type == CU_MEMORYTYPE_DEVICE;
      const bool known =
          is_allocated(address, (copy->Height - 1) * pitch + copy->WidthInBytes, on_device);
      pageable = pageable || !known;
      return pitch >= copy->WidthInBytes && (known || !on_device);
    };
    if (!is_valid(copy->srcMemoryType, source(*copy), copy->srcPitch) ||
        !is_valid(copy->dstMemoryType, target(*copy), copy->dstPitch)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    queued[stream].push_back(*copy);
    if (pageable) finish(stream);
    return CUDA_SUCCESS;
  });
}
CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) {
  const CUresult result = cuMemcpy2DAsync_v2(copy, nullptr);
  return result == CUDA_SUCCESS ? cuStreamSynchronize(nullptr) : result;
}

// The linker gives this every other name that libgstcuda insists on.
CUresult unsupported() { return CUDA_ERROR_NOT_SUPPORTED; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

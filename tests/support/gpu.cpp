#include "tests/support/gpu.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudautils.h>

#include <algorithm>
#include <atomic>

#include "gst/memory/planes.h"
#include "gst/optional_symbols.h"
#include "kernels/core/backend.h"

namespace cudafilters::test::gpu {
namespace {

Owned<GstObject> application_context;
std::atomic<CUstream> last_stream_made = nullptr;

void require(bool condition, const char* what) {
  if (!condition) throw Error(std::string("the test could not ") + what);
}

// For what GStreamer 1.22 lacks, and for driver calls that libgstcuda does not wrap.
template <typename Result, typename... Arguments>
Result call(const char* library, const char* name, Arguments... arguments) {
  void* function = dlsym(library != nullptr ? dlopen(library, RTLD_NOW) : RTLD_DEFAULT, name);
  require(function != nullptr, name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}
constexpr const char* kGStreamer = nullptr;
constexpr const char* kDriver = "libcuda.so.1";

struct Current {
  explicit Current(GstObject* context) { gst_cuda_context_push(GST_CUDA_CONTEXT(context)); }
  ~Current() { gst_cuda_context_pop(nullptr); }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
};

// Queues the copy on the buffer's stream, and waits for it unless it is an upload and the buffer
// has a stream.
void copy(const GstVideoInfo& info, uint8_t* host, GstBuffer* buffer, GstMapFlags access) {
  const Current current(context_of(buffer));
  auto* stream = static_cast<CUstream>(stream_of(buffer));
  GstVideoFrame frame;
  require(gst_video_frame_map(&frame, &info, buffer,
                              static_cast<GstMapFlags>(access | GST_MAP_CUDA)) != FALSE,
          "map CUDAMemory");
  for (guint i = 0; i < info.finfo->n_planes; i++) {
    CUDA_MEMCPY2D copy{};  // NOLINT(bugprone-invalid-enum-default-initialization)
    copy.srcHost = copy.dstHost = host + info.offset[i];
    copy.srcDevice = copy.dstDevice = reinterpret_cast<CUdeviceptr>(frame.data[i]);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcPitch = info.stride[i];
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstPitch = frame.info.stride[i];
    if (access == GST_MAP_READ) {
      std::swap(copy.srcMemoryType, copy.dstMemoryType);
      std::swap(copy.srcPitch, copy.dstPitch);
    }
    copy.WidthInBytes = plane_row_bytes(info, i);
    copy.Height = plane_rows(info, i);
    require(CuMemcpy2DAsync(&copy, stream) == CUDA_SUCCESS, "copy a frame");
  }
  if (access == GST_MAP_READ || stream == nullptr)
    require(CuStreamSynchronize(stream) == CUDA_SUCCESS, "wait");
  gst_video_frame_unmap(&frame);
}

// Null if there is not that much.
std::shared_ptr<void> take_memory(size_t bytes) {
  const Current current(context());
  CUdeviceptr address = 0;
  if (CuMemAlloc(&address, bytes) != CUDA_SUCCESS) return nullptr;
  return {context(), [address](GstObject* owner) {
            const Current current(owner);
            CuMemFree(address);
          }};
}

}  // namespace

bool exists() {
  int count = 0;
  if (gst_cuda_load_library() == FALSE || CuInit(0) != CUDA_SUCCESS) return false;
  gst_cuda_memory_init_once();
  return CuDeviceGetCount(&count) == CUDA_SUCCESS && count > 0;
}

bool can_compile_ptx() {
  int driver = 0;
  call<CUresult>(kDriver, "cuDriverGetVersion", &driver);
  return driver >= TOOLKIT_VERSION;
}

bool has_streams() { return find_function<void()>(RTLD_DEFAULT, "gst_cuda_stream_new") != nullptr; }

Owned<GstObject> new_context() {
  require(exists(), "find a GPU");
  return Owned<GstObject>(GST_OBJECT(gst_cuda_context_new(0)));
}

GstObject* context() {
  if (!application_context) application_context = new_context();
  return application_context.get();
}

void release_context() { application_context.reset(); }

void give_context(GstElement* element, GstObject* context) {
  const Owned<GstContext> wrapped(gst_context_new_cuda_context(GST_CUDA_CONTEXT(context)));
  gst_element_set_context(element, wrapped.get());
}

size_t free_bytes() {
  const Current current(context());
  size_t available = 0;
  size_t total = 0;
  require(call<CUresult>(kDriver, "cuMemGetInfo_v2", &available, &total) == CUDA_SUCCESS,
          "ask for free memory");
  return available;
}

Owned<GstBufferPool> new_pool(GstObject* context, const GstVideoInfo& info, PoolStream stream,
                              guint max_buffers) {
  Owned<GstBufferPool> pool(gst_cuda_buffer_pool_new(GST_CUDA_CONTEXT(context)));
  const Owned<GstCaps> caps(gst_video_info_to_caps(&info));
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps.get(), info.size, 0, max_buffers);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (stream == PoolStream::kOwn && has_streams()) {
    const Owned<GstMiniObject> own(
        call<GstMiniObject*>(kGStreamer, "gst_cuda_stream_new", context));
    call<void>(kGStreamer, "gst_buffer_pool_config_set_cuda_stream", config, own.get());
  }
  require(gst_buffer_pool_set_config(pool.get(), config) != FALSE, "configure a pool");
  return pool;
}

GstObject* context_of(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  return gst_is_cuda_memory(memory) != FALSE ? GST_OBJECT(GST_CUDA_MEMORY_CAST(memory)->context)
                                             : nullptr;
}

void* stream_of(GstBuffer* buffer) {
  if (!has_streams() || context_of(buffer) == nullptr) return nullptr;
  void* stream =
      call<void*>(kGStreamer, "gst_cuda_memory_get_stream", gst_buffer_peek_memory(buffer, 0));
  return stream != nullptr ? call<void*>(kGStreamer, "gst_cuda_stream_get_handle", stream)
                           : nullptr;
}

void upload(const Picture& picture, GstBuffer* buffer) {
  copy(picture.info(), const_cast<uint8_t*>(picture.bytes().data()), buffer, GST_MAP_WRITE);
}

std::shared_ptr<void> upload_late(const Picture& stale, const Picture& picture, GstBuffer* buffer) {
  // CUDA makes a copy asynchronous only if the host memory is pinned.
  const Current current(context_of(buffer));
  void* pinned = nullptr;
  require(CuMemAllocHost(&pinned, 2 * picture.bytes().size()) == CUDA_SUCCESS, "pin memory");
  auto* first = static_cast<uint8_t*>(pinned);
  uint8_t* second = std::copy(stale.bytes().begin(), stale.bytes().end(), first);
  std::copy(picture.bytes().begin(), picture.bytes().end(), second);
  for (int i = 0; i < 200; i++) copy(stale.info(), first, buffer, GST_MAP_WRITE);
  copy(picture.info(), second, buffer, GST_MAP_WRITE);
  return {pinned, [context = context_of(buffer)](void* memory) {
            const Current current(context);
            CuMemFreeHost(memory);
          }};
}

void download(GstBuffer* buffer, Picture& picture) {
  copy(picture.info(), picture.bytes().data(), buffer, GST_MAP_READ);
}

bool is_pinned(const void* address) {
  if (!exists()) return false;
  const Current current(context());
  unsigned flags = 0;
  return call<CUresult>(kDriver, "cuMemHostGetFlags", &flags, address) == CUDA_SUCCESS;
}

MemoryReservation::MemoryReservation() {
  // The driver hands out memory in pages of this size.
  constexpr size_t kPage = size_t{2} << 20;
  constexpr int kSparePages = 256;
  for (int i = 0; i < kSparePages; i++) {
    spare_.push_back(take_memory(kPage));
    require(spare_.back() != nullptr, "find 512 MiB free on the GPU");
  }
  // libgstcuda declares the size as 32 bits in some versions.
  for (size_t bytes = size_t{1} << 30; bytes >= kPage / 32; bytes /= 2) {
    while (std::shared_ptr<void> block = take_memory(bytes)) rest_.push_back(std::move(block));
  }
}

bool MemoryReservation::release_page() {
  if (spare_.empty()) return false;
  spare_.pop_back();
  return true;
}

void* newest_stream() { return last_stream_made; }

BrokenStream::BrokenStream(void* stream) {
  constexpr int kRelaxedCapture = 2;  // which leaves other streams alone
  require(stream != nullptr, "find the element's stream");
  const Current current(context());
  require(
      call<CUresult>(kDriver, "cuStreamBeginCapture_v2", stream, kRelaxedCapture) == CUDA_SUCCESS,
      "capture a stream");
  capture_ = {stream, [](void* captured) {
                const Current current(context());
                void* no_graph = nullptr;
                call<CUresult>(kDriver, "cuStreamEndCapture", captured, &no_graph);
              }};
  require(CuStreamSynchronize(static_cast<CUstream>(stream)) != CUDA_SUCCESS,
          "invalidate a capture");
}

}  // namespace cudafilters::test::gpu

// In a program that exports its symbols, the plugin calls this in place of libgstcuda's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
CUresult CuStreamCreate(CUstream* stream, unsigned flags) {
  const CUresult result = reinterpret_cast<decltype(&CuStreamCreate)>(
      dlsym(RTLD_NEXT, "CuStreamCreate"))(stream, flags);
  cudafilters::test::gpu::last_stream_made = *stream;
  return result;
}

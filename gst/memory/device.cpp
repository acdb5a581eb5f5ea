#include "gst/memory/device.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudautils.h>

#include <string>
#include <utility>

#include "gst/optional_symbols.h"

namespace cudafilters {
namespace {

template <typename Function>
Function* find_in_libgstcuda(const char* name) {
  return find_function<Function>(RTLD_DEFAULT, name);
}

// The CUDA stream functions of GStreamer 1.24. They are looked up at run time, so that one binary
// serves 1.22 and later.
struct StreamApi {
  GstMiniObject* (*create)(GstCudaContext*) =
      find_in_libgstcuda<GstMiniObject*(GstCudaContext*)>("gst_cuda_stream_new");
  CUstream (*handle)(GstMiniObject*) =
      find_in_libgstcuda<CUstream(GstMiniObject*)>("gst_cuda_stream_get_handle");
  GstMiniObject* (*of_memory)(GstMemory*) =
      find_in_libgstcuda<GstMiniObject*(GstMemory*)>("gst_cuda_memory_get_stream");
  void (*sync_memory)(GstMemory*) = find_in_libgstcuda<void(GstMemory*)>("gst_cuda_memory_sync");
  GstMiniObject* (*ref_of_config)(GstStructure*) =
      find_in_libgstcuda<GstMiniObject*(GstStructure*)>("gst_buffer_pool_config_get_cuda_stream");
  void (*set_in_config)(GstStructure*, GstMiniObject*) =
      find_in_libgstcuda<void(GstStructure*, GstMiniObject*)>(
          "gst_buffer_pool_config_set_cuda_stream");

  [[nodiscard]] bool exists() const { return create != nullptr; }
};

const StreamApi& stream_api() {
  static const StreamApi api;
  return api;
}

std::string cause_of(CUresult result) {
  const char* cause = nullptr;
  CuGetErrorString(result, &cause);
  return cause != nullptr ? cause : "unknown error";
}

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  throw Error(std::string("CUDA could not ") + action + ": " + cause_of(result) +
              (result == CUDA_ERROR_OUT_OF_MEMORY
                   ? ". Free some memory, or use smaller frames."
                   : ". Check the GPU with nvidia-smi and restart the program."));
}

struct Gpus {
  int count = 0;
  CUresult init_result = CUDA_ERROR_NO_DEVICE;
};

const Gpus& gpus() {
  static const Gpus found = [] {
    Gpus gpus;
    // Without this, any other call into libgstcuda aborts on a machine with no driver.
    if (gst_cuda_load_library() == FALSE) return gpus;
    gpus.init_result = CuInit(0);
    if (gpus.init_result == CUDA_SUCCESS) gpus.init_result = CuDeviceGetCount(&gpus.count);
    if (gpus.init_result == CUDA_SUCCESS) gst_cuda_memory_init_once();
    return gpus;
  }();
  return found;
}

CUmemorytype memory_type(const Rows& rows) {
  return rows.on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
}

class CudaDevice final : public Device, public std::enable_shared_from_this<CudaDevice> {
 public:
  explicit CudaDevice(Owned<GstCudaContext> context) : context_(std::move(context)) {
    const Scope scope(this);
    if (stream_api().exists()) stream_ = share(stream_api().create(context_.get()));
    if (!stream_.owner)
      check(CuStreamCreate(&stream_.handle, CU_STREAM_NON_BLOCKING), "create a stream");
  }

  ~CudaDevice() override {
    const Scope scope(this);
    if (!stream_.owner) CuStreamDestroy(stream_.handle);
  }

  [[nodiscard]] const void* identity() const override { return context_.get(); }
  [[nodiscard]] SharedStream own_stream() const override { return stream_.shared(); }

  void wait(Stream stream) const override {
    const Scope scope(this);
    check(CuStreamSynchronize(stream), "finish a frame");
  }

  void queue_copy(Rows from, Rows to, int row_bytes, int rows, Stream stream) const override {
    const Scope scope(this);
    // CUDA has no negative pitch, so a bottom-up frame goes row by row.
    const int rows_at_once = from.stride < 0 || to.stride < 0 ? 1 : rows;
    for (int row = 0; row < rows; row += rows_at_once) {
      CUDA_MEMCPY2D copy{};  // NOLINT(bugprone-invalid-enum-default-initialization)
      copy.srcMemoryType = memory_type(from);
      copy.srcHost = from.data + row * from.stride;
      copy.srcDevice = reinterpret_cast<CUdeviceptr>(copy.srcHost);
      copy.srcPitch = std::abs(from.stride);
      copy.dstMemoryType = memory_type(to);
      copy.dstHost = to.data + row * to.stride;
      copy.dstDevice = reinterpret_cast<CUdeviceptr>(copy.dstHost);
      copy.dstPitch = std::abs(to.stride);
      copy.WidthInBytes = row_bytes;
      copy.Height = rows_at_once;
      check(CuMemcpy2DAsync(&copy, stream), "copy a frame");
    }
  }

  [[nodiscard]] std::shared_ptr<uint8_t> allocate(size_t bytes) const override {
    const Scope scope(this);
    CUdeviceptr address = 0;
    check(CuMemAlloc(&address, bytes), "allocate a frame on the GPU");
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers
    return {reinterpret_cast<uint8_t*>(address), [self = shared_from_this(), address](uint8_t*) {
              const Scope scope(self.get());
              CuMemFree(address);
            }};
  }

  [[nodiscard]] std::shared_ptr<uint8_t> allocate_pinned(size_t bytes) const override {
    const Scope scope(this);
    void* address = nullptr;
    check(CuMemAllocHost(&address, bytes), "allocate a frame of pinned memory");
    return {static_cast<uint8_t*>(address), [self = shared_from_this()](uint8_t* memory) {
              const Scope scope(self.get());
              CuMemFreeHost(memory);
            }};
  }

  [[nodiscard]] std::optional<CudaBuffer> inspect(GstBuffer* buffer) const override {
    if (gst_buffer_n_memory(buffer) != 1) return std::nullopt;
    GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
    if (gst_is_cuda_memory(memory) == FALSE) return std::nullopt;
    CudaBuffer found{GST_MAP_CUDA,
                     GST_CUDA_MEMORY_CAST(memory)->info,
                     GST_CUDA_MEMORY_CAST(memory)->context != context_.get(),
                     {}};
    if (stream_api().exists() && !found.is_foreign) {
      GstMiniObject* stream = stream_api().of_memory(memory);
      if (stream != nullptr) found.stream = share(gst_mini_object_ref(stream));
    }
    return found;
  }

  // Before GStreamer 1.24 there is nothing to wait for: a producer finishes its work before it
  // pushes.
  void wait_for_writer(GstBuffer* cuda_buffer) const override {
    if (stream_api().exists()) stream_api().sync_memory(gst_buffer_peek_memory(cuda_buffer, 0));
  }

  [[nodiscard]] Owned<GstBufferPool> new_pool() const override {
    return Owned<GstBufferPool>(gst_cuda_buffer_pool_new(context_.get()));
  }

  void choose_stream(GstStructure* config, GstBufferPool* neighbour) const override {
    if (!stream_.owner) return;
    Owned<GstMiniObject> stream;
    if (owns(neighbour)) {
      GstStructure* neighbour_config = gst_buffer_pool_get_config(neighbour);
      stream.reset(stream_api().ref_of_config(neighbour_config));
      gst_structure_free(neighbour_config);
    }
    stream_api().set_in_config(config, stream ? stream.get() : stream_.owner.get());
  }

  [[nodiscard]] bool owns(GstBufferPool* pool) const override {
    return GST_IS_CUDA_BUFFER_POOL(pool) && GST_CUDA_BUFFER_POOL(pool)->context == context_.get();
  }

  bool answer_context_query(GstElement* element, GstQuery* query) const override {
    return gst_cuda_handle_context_query(element, query, context_.get()) != FALSE;
  }

 private:
  static SharedStream share(GstMiniObject* stream) {
    return {Owned<GstMiniObject>(stream),
            stream != nullptr ? stream_api().handle(stream) : nullptr};
  }

  // Destructors call these, so they cannot throw. If a push fails, the next CUDA call reports it.
  void push() const override { gst_cuda_context_push(context_.get()); }
  void pop() const override { gst_cuda_context_pop(nullptr); }

  Owned<GstCudaContext> context_;
  SharedStream stream_;
};

// The search for a context that open_device() has under way. libgstcuda asks the neighbours and the
// bus, and their answers reach offer_context() on the same thread, so no lock is needed. A context
// that is set at any other time is stored by GstElement, where the next search finds it.
struct ContextSearch {
  GstElement* element = nullptr;
  int device_id = -1;
  GstCudaContext* found = nullptr;
};
thread_local ContextSearch* current_search = nullptr;

}  // namespace

const bool kCudaMemoryIsBuilt = true;

bool have_gpu() { return gpus().init_result == CUDA_SUCCESS && gpus().count > 0; }

void offer_context(GstElement* element, GstContext* context) {
  if (current_search == nullptr || current_search->element != element) return;
  gst_cuda_handle_set_context(element, context, current_search->device_id, &current_search->found);
}

std::shared_ptr<Device> open_device(GstElement* element, int device_id) {
  if (gpus().init_result != CUDA_SUCCESS && gpus().init_result != CUDA_ERROR_NO_DEVICE) {
    throw Error(
        "CUDA could not start: " + cause_of(gpus().init_result) +
        ". Check that nvidia-smi works, reboot if the driver was updated, or set backend=cpu.");
  }
  if (device_id >= gpus().count) {
    throw Error("There is no GPU with cuda-device-id=" + std::to_string(device_id) +
                ": CUDA sees " + std::to_string(gpus().count) +
                ". Choose one that nvidia-smi -L lists, or -1 for any.");
  }
  if (!have_gpu()) {
    throw Error(
        "No NVIDIA driver or GPU was found. Check that nvidia-smi works, or set backend=cpu.");
  }
  ContextSearch search{element, device_id};
  ContextSearch* outer = std::exchange(current_search, &search);
  if (const Owned<GstContext> stored{gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE)}) {
    offer_context(element, stored.get());
  }
  gst_cuda_ensure_element_context(element, device_id, &search.found);
  current_search = outer;
  if (search.found == nullptr) {
    throw Error(
        "CUDA could not create a context. Check with nvidia-smi that the GPU has free memory, or "
        "set backend=cpu.");
  }
  return std::make_shared<CudaDevice>(Owned<GstCudaContext>(search.found));
}

}  // namespace cudafilters

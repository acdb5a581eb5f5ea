#include "tools/common/gpus.h"

#include <algorithm>

#include "gst/optional_symbols.h"
#include "tools/common/pipeline.h"

namespace cudafilters::common {
namespace {

using Mode = GpuChoice::Mode;

// Only so many are looked for, unless a setting names a higher one.
constexpr int kMaxGpus = 16;

// The pool's own reference is not a user.
int load(const GpuLease& gpu) { return static_cast<int>(gpu.use_count()) - 1; }

template <typename Function>
Function* find_in(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
  return handle != nullptr ? find_function<Function>(handle, name) : nullptr;
}

constexpr const char* kGstCuda = "libgstcuda-1.0.so.0";

// The GstCudaContext.
GstObject* object_in(const GstContext* context) {
  const GValue* field =
      gst_structure_get_value(gst_context_get_structure(context), "gst.cuda.context");
  return field != nullptr ? GST_OBJECT(g_value_get_object(field)) : nullptr;
}

// Calls a function of the CUDA driver in the context. Returns its status, or nothing if it is
// missing.
template <typename... Arguments>
std::optional<int> call_driver(const GstContext* context, const char* name,
                               Arguments... arguments) {
  auto* push = find_in<gboolean(GstObject*)>(kGstCuda, "gst_cuda_context_push");
  auto* pop = find_in<gboolean(void*)>(kGstCuda, "gst_cuda_context_pop");
  auto* function = find_in<int(Arguments...)>("libcuda.so.1", name);
  GstObject* object = object_in(context);
  if (push == nullptr || pop == nullptr || function == nullptr || object == nullptr) return {};
  // If the push fails, the function reports that there is no context.
  const bool is_pushed = push(object) != FALSE;
  const int status = function(arguments...);
  if (is_pushed) pop(nullptr);
  return status;
}

// libgstcuda makes a context in which a thread that waits for the GPU spins. This has it sleep, in
// the decoders too. Drivers before 530 lack the function, and go on spinning.
void sleep_when_waiting(const GstContext* context) {
  constexpr unsigned kBlockingSync = 4;  // CU_CTX_SCHED_BLOCKING_SYNC
  call_driver(context, "cuCtxSetFlags", kBlockingSync);
}

}  // namespace

void prepare_environment_for_gpus() {
  // Each NVIDIA codec would try Wayland, X11 and EGL in turn for a display that it never uses.
  g_setenv("GST_GL_WINDOW", "none", TRUE);
  // CUDA would number the GPUs by their speed, and not as nvidia-smi does.
  g_setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", FALSE);
}

Owned<GstContext> open_cuda_context(int id) {
  // An element that starts posts the context that it has made on the bus.
  const Pipeline pipeline;
  pipeline.add("cudabm3d", {{"cuda-device-id", std::to_string(id)}});
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  const Owned<GstMessage> message = pipeline.pop(GST_MESSAGE_HAVE_CONTEXT | GST_MESSAGE_ERROR, 0);
  if (!message) throw Failure("CUDA gave no context.");
  if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) throw failure_of(message.get());
  GstContext* context = nullptr;
  gst_message_parse_have_context(message.get(), &context);
  sleep_when_waiting(context);
  return Owned<GstContext>(context);
}

void* driver_handle(const GstContext* context) {
  return find_in<void*(GstObject*)>(kGstCuda, "gst_cuda_context_get_handle")(object_in(context));
}

void* allocate_pinned(const GstContext* context, size_t bytes) {
  void* memory = nullptr;
  return call_driver(context, "cuMemAllocHost_v2", &memory, bytes) == 0 ? memory : nullptr;
}

void free_pinned(const GstContext* context, void* memory) {
  call_driver(context, "cuMemFreeHost", memory);
}

std::optional<int> fatal_cuda_error(const GstContext* context) {
  constexpr int kSuccess = 0;
  constexpr int kOutOfMemory = 2;
  constexpr int kNotReady = 600;
  // After a fatal error every call returns it. This one neither waits nor queues any work.
  const int status = call_driver<void*>(context, "cuStreamQuery", nullptr).value_or(kSuccess);
  if (status == kSuccess || status == kOutOfMemory || status == kNotReady) return {};
  return status;
}

// Opens GPUs until each user has its own and the highest fixed id is reached. One that is unusable,
// as when its memory is full, is passed over.
void GpuPool::open_enough(const std::vector<GpuChoice>& choices) {
  int users = 0;
  int to_reach = 0;
  for (const GpuLease& gpu : gpus_) users += load(gpu);
  for (const GpuChoice& choice : choices) {
    if (choice.mode != Mode::kNone) users++;
    if (choice.mode == Mode::kFixed) to_reach = std::max(to_reach, choice.id + 1);
  }
  for (; next_id_ < to_reach || (std::ssize(gpus_) < users && next_id_ < kMaxGpus); next_id_++) {
    try {
      gpus_.push_back(std::make_shared<const Gpu>(next_id_, open_(next_id_)));
    } catch (const Failure& failure) {
      failures_[next_id_] = failure.what();
    }
  }
}

std::vector<GpuLease> GpuPool::assign(const std::vector<GpuChoice>& choices) {
  open_enough(choices);
  std::vector<GpuLease> leases(choices.size());
  for (size_t i = 0; i < choices.size(); i++) {
    const auto& [mode, id, origin] = choices[i];
    if (mode != Mode::kFixed) continue;
    if (failures_.contains(id)) {
      throw ConfigError(origin.text, "there is no GPU " + std::to_string(id) +
                                         " that CUDA can use. " + failures_.at(id));
    }
    leases[i] = *std::ranges::find(gpus_, id, &Gpu::id);
  }
  for (size_t i = 0; i < choices.size() && !gpus_.empty(); i++) {
    if (choices[i].mode == Mode::kAuto) leases[i] = *std::ranges::min_element(gpus_, {}, load);
  }
  return leases;
}

}  // namespace cudafilters::common

#include "tools/common/gpus.h"

#include <algorithm>

#include "tools/common/pipeline.h"

namespace cudafilters::common {
namespace {

using Mode = GpuChoice::Mode;

// The pool's own reference is not a user.
int load(const GpuLease& gpu) { return static_cast<int>(gpu.use_count()) - 1; }

}  // namespace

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
  return Owned<GstContext>(context);
}

// Enough GPUs to give each user its own, and to reach the highest fixed id.
int GpuPool::useful_count(const std::vector<GpuChoice>& choices) const {
  int users = 0;
  int to_reach = 0;
  for (const GpuLease& gpu : gpus_) users += load(gpu);
  for (const GpuChoice& choice : choices) {
    if (choice.mode != Mode::kNone) users++;
    if (choice.mode == Mode::kFixed) to_reach = std::max(to_reach, choice.id + 1);
  }
  return std::max(users, to_reach);
}

std::vector<GpuLease> GpuPool::assign(const std::vector<GpuChoice>& choices) {
  std::string why_no_more;
  try {
    const int count = useful_count(choices);
    for (int id = static_cast<int>(gpus_.size()); id < count; id++)
      gpus_.push_back(std::make_shared<const Gpu>(Gpu{id, open_(id)}));
  } catch (const Failure& failure) {
    why_no_more = failure.what();
  }

  std::vector<GpuLease> leases(choices.size());
  for (size_t i = 0; i < choices.size(); i++) {
    const auto& [mode, id, origin] = choices[i];
    if (mode != Mode::kFixed) continue;
    if (id >= std::ssize(gpus_)) {
      throw ConfigError(origin.text, "there is no GPU " + std::to_string(id) + ": CUDA can use " +
                                         std::to_string(gpus_.size()) + ", counted from 0. " +
                                         why_no_more);
    }
    leases[i] = gpus_[id];
  }
  for (size_t i = 0; i < choices.size() && !gpus_.empty(); i++) {
    if (choices[i].mode == Mode::kAuto) leases[i] = *std::ranges::min_element(gpus_, {}, load);
  }
  return leases;
}

}  // namespace cudafilters::common

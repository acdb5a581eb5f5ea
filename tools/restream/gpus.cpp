#include "tools/restream/gpus.h"

#include <algorithm>

#include "tools/restream/pipeline.h"

namespace cudafilters::restream {
namespace {

// An element that starts announces the context that it has made. Throws Failure.
std::shared_ptr<const Gpu> open_gpu(int id) {
  const Pipeline pipeline;
  pipeline.add("cudabm3d", {{"cuda-device-id", std::to_string(id)}});
  gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
  const Owned<GstMessage> message = pipeline.pop(GST_MESSAGE_HAVE_CONTEXT | GST_MESSAGE_ERROR, 0);
  if (!message) throw Failure("CUDA gave no context.");
  if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) throw failure_of(message.get());
  GstContext* context = nullptr;
  gst_message_parse_have_context(message.get(), &context);
  return std::make_shared<const Gpu>(Gpu{id, Owned<GstContext>(context)});
}

}  // namespace

std::vector<std::shared_ptr<const Gpu>> assign_gpus(const std::vector<CameraConfig>& cameras) {
  int useful = 0;
  int users = 0;
  for (const CameraConfig& camera : cameras) {
    if (camera.gpu != CameraConfig::kNoGpu) useful = std::max({useful, ++users, camera.gpu + 1});
  }
  std::vector<std::shared_ptr<const Gpu>> gpus;
  std::string why_no_more;
  try {
    for (int id = 0; id < useful; id++) gpus.push_back(open_gpu(id));
  } catch (const Failure& failure) {
    why_no_more = failure.what();
  }

  std::vector<std::shared_ptr<const Gpu>> assigned(cameras.size());
  for (size_t i = 0; i < cameras.size(); i++) {
    if (cameras[i].gpu >= std::ssize(gpus)) {
      throw ConfigError(cameras[i].gpu_place, "there is no GPU " + std::to_string(cameras[i].gpu) +
                                                  ": CUDA can use " + std::to_string(gpus.size()) +
                                                  ", counted from 0. " + why_no_more);
    }
    if (cameras[i].gpu >= 0) assigned[i] = gpus[cameras[i].gpu];
  }
  const auto load = [&](const auto& gpu) { return std::ranges::count(assigned, gpu); };
  for (size_t i = 0; i < cameras.size() && !gpus.empty(); i++) {
    if (cameras[i].gpu == CameraConfig::kAnyGpu) assigned[i] = std::ranges::min(gpus, {}, load);
  }
  return assigned;
}

}  // namespace cudafilters::restream

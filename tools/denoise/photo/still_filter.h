#pragma once

#include "gst/owned.h"
#include "tools/common/pipeline.h"
#include "tools/denoise/filters.h"
#include "tools/denoise/photo/image.h"
#include "tools/denoise/task.h"

namespace cudafilters::denoise::photo {

// A pipeline that filters pictures of one format and size, each as a stream of its own. It has no
// thread: the elements run on the caller's.
class StillFilter {
 public:
  // Throws Failure.
  StillFilter(const GstVideoInfo& info, const Task& task);

  // After Failure or Interrupted, the filter is of no further use. The result may outlast it.
  Owned<GstBuffer> filter(const Image& image, const Task& task);
  // An element gives each warning once, so the next picture would not get it.
  [[nodiscard]] bool has_warned() const { return has_warned_; }

 private:
  void read_bus();

  GstVideoInfo info_;
  Report between_pictures_{[](const std::string&) {}, false};
  Owned<GstBuffer> result_;
  bool has_warned_ = false;
  std::optional<Filters> filters_;  // before the pipeline, which it must outlive
  common::Pipeline pipeline_;
  Owned<GstPad> input_;
};

}  // namespace cudafilters::denoise::photo

#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "tools/denoise/filters.h"
#include "tools/denoise/video/picture.h"
#include "tools/denoise/video/pixels.h"

namespace cudafilters::denoise::video {

// Takes FFmpeg's frames through the elements, which run on a thread of their own. One thread pushes
// and another pulls. Functions throw Failure, or Interrupted after `abandon`.
class FilterStage {
 public:
  FilterStage(const Task& task, const Picture& picture, AVRational time_base,
              std::stop_token abandon);

  // Waits while enough frames are under way.
  void push(Frame frame);
  void push_end();
  // The next frame, upright if the picture asks for it, with its time and tags. Null at the end.
  Frame pull();

 private:
  [[nodiscard]] AVPixelFormat working_format() const;
  [[nodiscard]] bool bypasses_alpha(AVPixelFormat format) const;
  void set_caps(const AVFrame& frame);
  Owned<GstSample> pull_sample();

  const Task& task_;
  const Picture& picture_;
  const AVRational time_base_;
  const std::stop_token abandon_;

  std::optional<Filters> filters_;  // before the pipeline, whose threads it must outlive
  common::Pipeline pipeline_;
  GstElement *source_, *sink_;
  std::map<AVPixelFormat, GstVideoFormat> formats_;  // those that the elements take
  AVPixelFormat working_format_ = AV_PIX_FMT_NONE;
  Converter converter_;
  GstVideoInfo info_{};

  // The elements give one frame for each, in order, so the rest of a frame waits here.
  std::mutex lock_;
  std::condition_variable_any has_room_;
  std::deque<Frame> under_way_;
};

}  // namespace cudafilters::denoise::video

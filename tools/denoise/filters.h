#pragma once

#include <atomic>

#include "tools/common/gpus.h"
#include "tools/common/noisy_frame.h"
#include "tools/denoise/report.h"

namespace cudafilters::denoise {

// The filter chain in a pipeline. It tells a report of its frames and its warnings, and gives it
// the pictures to compare. It must outlive the pipeline's threads.
class Filters {
 public:
  // `gpu` may be null. Throws Failure.
  Filters(const common::Pipeline& pipeline, const common::FilterSettings& settings,
          const common::Gpu* gpu);
  Filters(const Filters&) = delete;
  Filters& operator=(const Filters&) = delete;

  // The caller links these two ends.
  [[nodiscard]] GstElement* first() const { return chain_.denoiser; }
  [[nodiscard]] GstElement* last() const { return chain_.elements().back(); }

  // Call it before the pipeline starts, and between two frames to change to another report.
  void report_to(Report& report) { report_ = &report; }

 private:
  GstPadProbeReturn on_output(GstPad* pad, GstBuffer* frame);

  const common::FilterChain chain_;
  std::atomic<Report*> report_ = nullptr;
  common::NoisyFrame noisy_;
  GstClockTime frame_started_ = 0;
};

}  // namespace cudafilters::denoise

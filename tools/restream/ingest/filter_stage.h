#pragma once

#include <stop_token>

#include "tools/common/filters.h"
#include "tools/common/gpus.h"
#include "tools/common/noisy_frame.h"
#include "tools/restream/ingest/feed.h"

namespace cudafilters::restream::ingest {

// A connection's filters. They all run on one queue's thread, which takes new settings between two
// frames, so each frame has either the old masks or the new. It must outlive the pipeline's
// threads.
class FilterStage {
 public:
  // It goes between the two elements. No frame passes after a stop request. Throws Failure.
  FilterStage(const common::Pipeline& pipeline, GstElement* queue, GstElement* next,
              const common::Gpu* gpu, Feed& feed, std::stop_token stop);

  [[nodiscard]] std::string active_backend() const;

 private:
  // These run on the queue's thread, in this order for each frame.
  GstPadProbeReturn before_filters(GstPad* pad, GstBuffer* frame);
  void take_settings(WantedFilters::Settings wanted);
  GstPadProbeReturn after_filters(GstPad* pad, GstBuffer* frame);

  const common::Pipeline& pipeline_;
  GstElement* next_;
  Feed& feed_;
  const std::stop_token stop_;
  WantedFilters::Settings settings_;
  common::FilterChain chain_;
  GstElement* const denoiser_;  // the one element of the chain that other threads may use
  const common::Gpu* shared_gpu_;

  bool has_failed_ = false;
  common::Turnstile::Turn turn_ = common::Turnstile::no_turn();
  GstClockTime frame_started_ = 0;
  common::NoisyFrame noisy_;
};

}  // namespace cudafilters::restream::ingest

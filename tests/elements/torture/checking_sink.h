// Watches a pipeline's bus and the pad of its sink. Every frame of each range must arrive, in
// order and with the right caps, until a flush or a stop; and nothing may complain.
#pragma once

#include <condition_variable>
#include <mutex>

#include "tests/elements/torture/source.h"

namespace cudafilters::test {

class CheckingSink {
 public:
  // It must outlive the pipeline.
  explicit CheckingSink(const Source& source) : source_(source) {}
  void watch(GstElement* pipeline, GstElement* sink);

  // Both throw the first fault seen. The wait is over early at the end of the range.
  void wait_for_frames(int count);
  void expect_no_fault();

  // For when the pipeline has stopped.
  void reset();

 private:
  template <typename Check>
  void note(const Check& check);
  void see_event(GstEvent* event);
  void see_frame(GstBuffer* buffer, GstPad* pad);

  const Source& source_;
  std::mutex lock_;
  std::condition_variable changed_;
  Playhead playhead_;
  int frames_seen_ = 0;
  bool has_ended_ = false;
  std::string fault_;
};

}  // namespace cudafilters::test

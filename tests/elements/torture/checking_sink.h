// Watches a pipeline's bus and the pad of its sink. Every frame in the range of a seek must arrive,
// in order and with the right caps, until a flush or a stop. No element may post a warning or an
// error.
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

  // Both throw the first failure seen so far. The wait ends early at EOS.
  void wait_for_frames(int count);
  void expect_no_failure();

  // Clears the EOS flag. Call it when the pipeline has stopped.
  void reset();

 private:
  template <typename Check>
  void run_check(const Check& check);
  void check_event(GstEvent* event);
  void check_frame(GstBuffer* buffer, GstPad* pad);

  const Source& source_;
  std::mutex lock_;
  std::condition_variable changed_;
  Playhead playhead_;
  int frames_seen_ = 0;
  bool has_ended_ = false;
  std::string failure_;
};

}  // namespace cudafilters::test

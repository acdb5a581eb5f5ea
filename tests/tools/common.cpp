// What all the programs share: pipelines, and turns on the GPU.
#include <thread>

#include "tests/support/suite.h"
#include "tools/common/pipeline.h"
#include "tools/common/turnstile.h"

namespace cudafilters::test {
namespace {

TEST(an_element_that_fails_to_stop_leaves_no_other_running) {
  Owned<GstElement> source;
  Owned<GstElement> sink;
  {
    const common::Pipeline pipeline;
    source.reset(GST_ELEMENT(gst_object_ref(pipeline.add("fakesrc"))));
    sink.reset(GST_ELEMENT(
        gst_object_ref(pipeline.add("fakesink", {{"state-error", "paused-to-ready"}}))));
    common::link({source.get(), sink.get()});
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    gst_element_get_state(pipeline.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
    // Only a test can mend the sink, and GStreamer complains if it is freed before it has stopped.
    gst_object_ref(pipeline.get());
  }
  ck_assert_int_eq(GST_STATE(source.get()), GST_STATE_NULL);
  common::set_properties(sink.get(), {{"state-error", "none"}});
  const Owned<GstElement> bin(GST_ELEMENT_PARENT(sink.get()));
  gst_element_set_state(sink.get(), GST_STATE_NULL);
  gst_element_set_state(bin.get(), GST_STATE_NULL);
}

TEST(any_exception_in_a_callback_fails_only_its_pipeline) {
  const common::Pipeline pipeline;
  pipeline.guarded([] { throw std::out_of_range("too far"); });
  const common::Failure failure = common::failure_of(pipeline.pop(GST_MESSAGE_ERROR, 0).get());
  ck_assert_str_eq(failure.what(), "too far");
}

TEST(a_turnstile_serves_a_waiter_before_a_thread_that_comes_back) {
  constexpr GstClockTime kLater = 60 * GST_SECOND;
  common::Turnstile turnstile(1);
  common::Turnstile::Turn turn = turnstile.wait(0);
  ck_assert(!turnstile.has_become_the_limit(kLater));

  bool was_served = false;
  const std::jthread waiter([&] {
    const common::Turnstile::Turn own = turnstile.wait(0);
    was_served = true;
  });
  while (!turnstile.has_become_the_limit(kLater)) std::this_thread::yield();
  ck_assert(!turnstile.has_become_the_limit(kLater));
  turn.reset();
  turn = turnstile.wait(0);
  ck_assert(was_served);
}

}  // namespace
}  // namespace cudafilters::test

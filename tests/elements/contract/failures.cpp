// When the GPU fails, the element posts one error that says why, and works again after a restart.
#include "tests/elements/contract/subject.h"

namespace cudafilters::test {
namespace {

// The settings with which the element allocates the most.
Properties most_memory() { return subject().temporal.value_or(subject().other); }

// Pushes a frame as a source would: it asks for a pool first, and sends EOS if the frame fails.
GstFlowReturn play(Harness& harness, GstBuffer* frame) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness.get()->srcpad));
  const Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  gst_pad_peer_query(harness.get()->srcpad, query.get());
  const GstFlowReturn flow = gst_harness_push(harness.get(), gst_buffer_ref(frame));
  if (flow != GST_FLOW_OK) gst_harness_push_event(harness.get(), gst_event_new_eos());
  return flow;
}

void expect_one_error(Harness& harness, const char* words) {
  const std::vector<std::string> errors = harness.messages(GST_MESSAGE_ERROR);
  ck_assert_msg(!errors.empty(), "no error was posted");
  ck_assert_msg(errors.size() == 1, "\"%s\" came after \"%s\"", errors.back().c_str(),
                errors[0].c_str());
  ck_assert_msg(errors[0].find(words) != std::string::npos, "%s", errors[0].c_str());
}

// Each attempt has a little more free memory, so that each allocation in turn is the one that
// fails.
TEST_IF(uses_gpu(), gpu_memory_that_runs_out_is_one_error) {
  const Picture picture = noisy_frame(1280, 720);
  const Picture expected = alone(picture, most_memory());
  Harness harness(most_memory());
  const Owned<GstBuffer> in = harness.buffer_of(picture);
  gpu::MemoryReservation reservation;
  int failures = 0;
  for (; play(harness, in.get()) != GST_FLOW_OK; failures++) {
    expect_one_error(harness, "memory");
    ck_assert_msg(reservation.release_page(), "the element never had enough");
    harness.restart();
  }
  ck_assert_int_gt(failures, 0);
  ck_assert(harness.messages(GST_MESSAGE_ERROR).empty());
  ck_assert(read_picture(Owned<GstBuffer>(gst_harness_pull(harness.get())).get(), picture) ==
            expected);
}

// The CPU back end launches no kernels. There the copies to and from the GPU fail instead.
TEST_IF(on_cuda_memory(), a_failed_launch_is_one_error) {
  const Picture picture = noisy_frame(96, 140);
  const Picture expected = alone(picture, most_memory());
  Harness harness(most_memory());
  const Owned<GstBuffer> in = harness.buffer_of(picture);
  ck_assert(play(harness, in.get()) == GST_FLOW_OK);
  Owned<GstBuffer> out(gst_harness_pull(harness.get()));
  ck_assert(read_picture(out.get(), picture) == expected);
  void* stream = gpu::has_streams() ? gpu::stream_of(out.get()) : gpu::newest_stream();
  out.reset();
  {
    const gpu::BrokenStream broken(stream);
    ck_assert(gst_harness_push(harness.get(), gst_buffer_ref(in.get())) == GST_FLOW_ERROR);
    gst_harness_push_event(harness.get(), gst_event_new_eos());
  }
  expect_one_error(harness, "CUDA could not");
  harness.restart();
  ck_assert(harness.process(picture) == expected);
}

}  // namespace
}  // namespace cudafilters::test

// Sends SOAK_FRAMES frames through the default chain, and checks that memory use does not grow.
#include "tests/elements/torture/chain_harness.h"
#include "tests/elements/torture/segment.h"
#include "tests/support/usage.h"

namespace cudafilters::test {
namespace {

TEST_IF(g_getenv("SOAK_FRAMES") != nullptr, memory_is_flat_through_a_soak) {
  constexpr unsigned kWarmUpFrames = 200;
  constexpr int kLoopFrames = 7;
  constexpr unsigned kChecks = 10;
  constexpr size_t kHeapSlack = size_t{256} << 10;
  constexpr size_t kResidentSlack = size_t{4} << 20;
  const unsigned frames = number_from_environment("SOAK_FRAMES", 0);
  expect(frames >= kChecks, "SOAK_FRAMES is too few to show anything");

  Links links = default_links();
  // There is no one in the scene, and the blur needs something to do.
  links[1].properties = {{"model", "people"}, {"hit-threshold", "-3"}, {"post-messages", "true"}};
  ChainHarness chain(links, true);
  const Picture scene = Picture::scene(GST_VIDEO_FORMAT_NV12, 320, 240);
  gst_harness_set_src_caps(chain.get(), caps_of(scene.info(), memory_under_test()).release());
  const auto pool =
      on_cuda_memory()
          ? activated(gpu::new_pool(gpu::context(), scene.info(), gpu::PoolStream::kOwn))
          : nullptr;
  std::vector<SourceFrame> loop;
  loop.reserve(kLoopFrames);
  for (int i = 0; i < kLoopFrames; i++) loop.push_back({0, scene.with_noise(10, i), false});

  int number = 0;
  size_t detections = 0;
  const auto play = [&](unsigned count) {
    for (; count > 0; count--) {
      SourceFrame& frame = loop[number % loop.size()];
      frame.number = number++;
      Owned<GstBuffer> in = pool ? acquire(pool.get()) : system_buffer(frame.picture);
      if (pool) gpu::upload(frame.picture, in.get());
      const Owned<GstBuffer> out = chain.process(stamped(std::move(in), frame));
      expect_stamp(out.get(), frame);
      detections +=
          gst_buffer_get_n_meta(out.get(), GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) - 1;
    }
  };
  play(kWarmUpFrames);
  expect(detections > 0, "nothing is detected, so nothing is blurred");
  const Usage before;
  for (unsigned check = 0; check < kChecks; check++) {
    play((frames + check) / kChecks);
    const Usage now;
    g_print("%d frames: heap %zu, resident %zu, free on the GPU %zu bytes\n", number, now.host,
            now.resident, now.gpu_free);
    expect_flat(before, kHeapSlack);
    expect(now.resident <= before.resident + kResidentSlack, "resident memory grew");
  }
}

}  // namespace
}  // namespace cudafilters::test

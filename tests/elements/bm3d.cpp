// cudabm3d's own properties, and how it treats a stream.
#include "tests/support/bm3d.h"

#include <cmath>
#include <thread>

#include "tests/support/harness.h"

namespace cudafilters::test {
namespace {

using denoise::Preset;

Picture by_kernels(const Picture& noisy, const denoise::Params& params,
                   const denoise::Method& method = {}) {
  return denoise(noisy, params, method, {backend_under_test()});
}

Picture noisy_frame(int height = 80, double sigma = 15) {
  return Picture::scene(GST_VIDEO_FORMAT_NV12, 112, height).with_noise(sigma);
}

double read_double(GstElement* element, const char* name) {
  double value = 0;
  g_object_get(element, name, &value, nullptr);
  return value;
}

TEST(each_property_reaches_the_kernels_while_playing) {
  const Picture noisy = noisy_frame();
  Harness harness(Properties{{"temporal", "false"}});
  denoise::Params params;
  denoise::Method method;
  const auto expect_after = [&](const Properties& change) {
    set_properties(harness.element(), change);
    ck_assert(harness.process(noisy) == by_kernels(noisy, params, method));
  };
  expect_after({});
  params.sigma = 12.5;
  expect_after({{"sigma", "12.5"}});
  params.chroma_sigma = 30;
  expect_after({{"chroma-sigma", "30"}});
  params.strength = 1.5;
  expect_after({{"strength", "1.5"}});
  params.estimate = denoise::Estimate::kBasic;
  expect_after({{"estimate", "basic"}});
  params.view = denoise::View::kSplit;
  expect_after({{"view", "split"}});
  params.view = denoise::View::kNoise;
  method.preset = Preset::kFast;
  expect_after({{"view", "noise"}, {"preset", "fast"}});
  method.preset = Preset::kBest;
  expect_after({{"preset", "best"}});
  method.block_step = 6;
  expect_after({{"block-step", "6"}});
  method.search_radius = 100000;
  expect_after({{"search-radius", "100000"}});
  method.group_size = 8;
  expect_after({{"group-size", "8"}});
  using denoise::Basis;
  for (const auto& [name, basis] :
       {std::pair{"dct", Basis::kDct}, std::pair{"haar", Basis::kHaar},
        std::pair{"bior", Basis::kBior}, std::pair{"fft", Basis::kFourier},
        std::pair{"auto", Basis::kPreset}}) {
    method.basis = basis;
    expect_after({{"transform", name}});
  }
}

void expect_group_size_error(const std::vector<std::string>& errors) {
  ck_assert(errors.size() == 1 && errors[0].find("4, 8, 16 or 32") != std::string::npos);
}

TEST(an_invalid_group_size_keeps_the_element_from_starting) {
  const Owned<GstElement> element = make_element({{"group-size", "12"}});
  const Owned<GstBus> bus(gst_bus_new());
  gst_element_set_bus(element.get(), bus.get());
  ck_assert(gst_element_set_state(element.get(), GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE);
  expect_group_size_error(pop_messages(bus.get(), GST_MESSAGE_ERROR));
  gst_element_set_state(element.get(), GST_STATE_NULL);
  gst_bus_set_flushing(bus.get(), TRUE);
}

TEST(an_invalid_group_size_while_playing_is_one_error) {
  for (const char* size : {"1", "2", "12", "31"}) {
    Harness harness(Properties{});
    set_properties(harness.element(), {{"group-size", size}});
    ck_assert(gst_harness_push(harness.get(), harness.buffer_of(noisy_frame()).release()) ==
              GST_FLOW_ERROR);
    expect_group_size_error(harness.messages(GST_MESSAGE_ERROR));
  }
}

// Calls interrupt() while a frame that would take minutes on any GPU is being denoised.
void expect_interruption(Harness& harness, const std::function<void()>& interrupt) {
  set_properties(harness.element(),
                 {{"block-step", "1"}, {"search-radius", "16384"}, {"sigma", "15"}});
  Owned<GstBuffer> frame = harness.buffer_of(Picture(GST_VIDEO_FORMAT_NV12, 4096, 2160));
  std::atomic<bool> has_entered = false;
  GstPad* pad = GST_PAD_PEER(harness.get()->srcpad);
  gst_pad_add_probe(
      pad, GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo*, gpointer flag) {
        *static_cast<std::atomic<bool>*>(flag) = true;
        return GST_PAD_PROBE_REMOVE;
      },
      &has_entered, nullptr);
  GstFlowReturn flow = GST_FLOW_OK;
  std::thread streaming([&] { flow = gst_pad_push(harness.get()->srcpad, frame.release()); });
  while (!has_entered) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  interrupt();
  streaming.join();
  ck_assert(flow == GST_FLOW_FLUSHING && harness.messages(GST_MESSAGE_ERROR).empty());
  ck_assert_int_eq(gst_harness_buffers_in_queue(harness.get()), 0);
}

// A slow method polls the stop flag even on a small frame, so this fails if the flag is still set.
void expect_to_resume(Harness& harness) {
  harness.negotiate(noisy_frame().info());
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  ck_assert(gst_harness_push_event(harness.get(), gst_event_new_segment(&segment)));
  ck_assert(harness.process(noisy_frame()) ==
            by_kernels(noisy_frame(), {.sigma = 15, .temporal = true},
                       {.block_step = 1, .search_radius = 16384}));
}

TEST(a_state_change_interrupts_a_slow_frame_and_the_element_starts_again) {
  Harness harness({});
  expect_interruption(harness, [&] { gst_element_set_state(harness.element(), GST_STATE_READY); });
  gst_harness_play(harness.get());
  ck_assert(gst_harness_push_event(harness.get(), gst_event_new_stream_start("again")));
  expect_to_resume(harness);
}

TEST(a_flush_interrupts_a_slow_frame_and_the_next_is_correct) {
  Harness harness({});
  expect_interruption(harness,
                      [&] { gst_harness_push_event(harness.get(), gst_event_new_flush_start()); });
  ck_assert(gst_harness_push_event(harness.get(), gst_event_new_flush_stop(TRUE)));
  expect_to_resume(harness);
}

TEST(properties_read_back_exactly) {
  const Owned<GstElement> element = make_element({{"strength", "1.1"}});
  ck_assert(read_double(element.get(), "sigma") == -1 &&
            read_double(element.get(), "chroma-sigma") == -1);
  ck_assert(read_double(element.get(), "strength") == 1.1);
}

TEST(measured_sigma_is_the_level_in_use) {
  const Picture noisy = Picture::flat(GST_VIDEO_FORMAT_NV12, 320, 240, 100).with_noise(12);
  Harness harness({}, memory_under_test(), Memory::kSystem);
  const auto level_with = [&](const Properties& change) {
    set_properties(harness.element(), change);
    harness.process(noisy);
    return read_double(harness.element(), "measured-sigma");
  };
  ck_assert(std::abs(level_with({}) - 12) < 0.3);
  ck_assert(level_with({{"max-sigma", "5"}}) == 5);
  ck_assert(level_with({{"sigma", "7"}, {"strength", "2"}}) == 14);
  ck_assert(level_with({{"sigma", "0"}}) == 0);

  harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;
  ck_assert(level_with({{"sigma", "3"}}) == 6);
  set_properties(harness.element(), {{"sigma", "4"}});
  Owned<GstBuffer> interlaced = harness.buffer_of(noisy);
  GST_BUFFER_FLAG_SET(interlaced.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  harness.process(std::move(interlaced));
  ck_assert(read_double(harness.element(), "measured-sigma") == 8);
}

TEST(with_nothing_removed_the_noise_view_is_grey) {
  const Picture noisy = noisy_frame();
  ck_assert(Harness({{"sigma", "0"}, {"view", "noise"}}).process(noisy) ==
            Picture::flat(GST_VIDEO_FORMAT_NV12, 112, 80, 128));
}

TEST(a_scene_cut_leaves_no_trace_and_no_frame_is_held_back) {
  const Picture before = Picture::flat(GST_VIDEO_FORMAT_NV12, 112, 80, 230).with_noise(15);
  const Picture after = noisy_frame();
  Harness harness(Properties{{"sigma", "15"}});
  ck_assert(harness.process(before) == by_kernels(before, {.sigma = 15, .temporal = true}));
  ck_assert(harness.process(after) == by_kernels(after, {.sigma = 15, .temporal = true}));
}

// The mean error must fall by 2 dB, and the worst sample must be better too.
void expect_gain_from_history(const Picture& with, const Picture& without, const Picture& clean) {
  ck_assert(psnr(with, clean) > psnr(without, clean) + 2);
  ck_assert_msg(max_difference(with, clean) < max_difference(without, clean),
                "a sample is %.0f levels off, and without history at most %.0f",
                max_difference(with, clean), max_difference(without, clean));
}

TEST(earlier_frames_help_by_default_and_across_dropped_ones) {
  const Picture clean = Picture::scene(GST_VIDEO_FORMAT_NV12, 112, 80);
  Harness harness({});
  for (unsigned seed = 1; seed < 8; seed++) {
    Owned<GstBuffer> after_a_drop = harness.buffer_of(clean.with_noise(15, seed));
    GST_BUFFER_FLAG_SET(after_a_drop.get(), GST_BUFFER_FLAG_DISCONT);
    harness.process(std::move(after_a_drop));
  }
  const Picture noisy = clean.with_noise(15, 99);
  expect_gain_from_history(harness.process(noisy), by_kernels(noisy, {}), clean);
}

TEST(a_seek_a_new_stream_temporal_off_or_passthrough_resets_the_history) {
  const Picture clean = Picture::scene(GST_VIDEO_FORMAT_NV12, 112, 80);
  const Picture noisy = clean.with_noise(15, 99);
  Harness harness({});
  const auto expect_fresh_start_after = [&](const std::function<void()>& interrupt) {
    for (unsigned seed = 1; seed < 4; seed++) harness.process(clean.with_noise(15, seed));
    interrupt();
    ck_assert(harness.process(noisy) == by_kernels(noisy, {}));
  };
  expect_fresh_start_after([&] {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (GstEvent* event : {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                            gst_event_new_segment(&segment)})
      ck_assert(gst_harness_push_event(harness.get(), event));
  });
  expect_fresh_start_after(
      [&] { ck_assert(gst_harness_push_event(harness.get(), gst_event_new_stream_start("b"))); });
  expect_fresh_start_after([&] { set_properties(harness.element(), {{"temporal", "false"}}); });
  expect_fresh_start_after([&] { set_properties(harness.element(), {{"temporal", "true"}}); });
  expect_fresh_start_after([&] {
    set_properties(harness.element(), {{"strength", "0"}});
    harness.process(clean);
    set_properties(harness.element(), {{"strength", "1"}});
  });
}

TEST(a_passthrough_frame_that_has_to_be_copied_resets_the_history_of_fields_too) {
  const Picture clean = Picture::scene(GST_VIDEO_FORMAT_NV12, 112, 80);
  Harness harness({}, Memory::kSystem);
  harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;
  const auto as_fields = [&](unsigned seed) {
    Owned<GstBuffer> in = harness.buffer_of(clean.with_noise(15, seed));
    GST_BUFFER_FLAG_SET(in.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
    return read_picture(harness.process(std::move(in)).get(), clean);
  };
  const Picture first = as_fields(1);
  as_fields(2);
  set_properties(harness.element(), {{"strength", "0"}});
  harness.process(clean.with_padding(4));
  set_properties(harness.element(), {{"strength", "1"}});
  ck_assert(as_fields(1) == first);
}

TEST(each_field_has_its_own_history) {
  Picture clean = Picture::scene(GST_VIDEO_FORMAT_Y444, 112, 160);
  const Picture scene = clean;
  clean.fill([&](int component, int x, int y) {
    return y % 2 == 0 ? scene.at(component, x, y) : 255 - scene.at(component, x, y);
  });
  Harness harness(Properties{{"sigma", "15"}});
  harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  const Picture first = harness.process(clean.with_noise(15));
  for (unsigned seed = 2; seed < 8; seed++) harness.process(clean.with_noise(15, seed));
  expect_gain_from_history(harness.process(clean.with_noise(15, 8)), first, clean);
}

Picture field_by_field(const Picture& noisy) {
  Picture result = noisy;
  for (const int parity : {0, 1}) {
    const Image field = noisy.image().field(static_cast<Field>(parity));
    Picture alone(GST_VIDEO_FORMAT_NV12, field.planes[0].width, field.planes[0].height);
    alone.fill([&](int component, int x, int y) { return field.planes[component].at(x, y); });
    const Picture denoised = by_kernels(alone, {.sigma = 15});
    result.fill([&](int component, int x, int y) {
      return y % 2 == parity ? denoised.image().planes[component].at(x, y / 2)
                             : result.image().planes[component].at(x, y);
    });
  }
  return result;
}

// Whether the noise is given, or measured and merged over frames, each colour gains `decibels`.
void expect_cleaner(const Picture& clean, double sigma, double decibels) {
  for (const bool is_given : {true, false}) {
    Harness harness(is_given ? Properties{{"sigma", std::to_string(sigma)}, {"temporal", "false"}}
                             : Properties{});
    if (!is_given) harness.process(clean.with_noise(sigma, 2));
    const Picture noisy = clean.with_noise(sigma);
    const Picture out = harness.process(noisy);
    const auto error = [&](const Picture& a, const Picture& b, int component) {
      return mean_squared_error(a.image().planes[component], b.image().planes[component],
                                clean.image().sample);
    };
    for (int i = 0; i < Image::kAlpha; i++) {
      const double gain = 10 * std::log10(error(noisy, clean, i) / error(out, clean, i));
      ck_assert_msg(gain > decibels, "%s, sigma %s: component %d gains %.1f dB",
                    clean.describe().c_str(), is_given ? "given" : "measured", i, gain);
    }
    ck_assert(error(out, noisy, Image::kAlpha) == 0);
  }
}

TEST(twelve_bits_4_1_1_planar_rgb_and_planar_alpha_are_denoised_in_every_colour) {
  for (const GstVideoFormat format :
       {GST_VIDEO_FORMAT_I420_12LE, GST_VIDEO_FORMAT_I422_12LE, GST_VIDEO_FORMAT_Y444_12LE,
        GST_VIDEO_FORMAT_Y41B, GST_VIDEO_FORMAT_GBR, GST_VIDEO_FORMAT_GBRA_12LE,
        GST_VIDEO_FORMAT_A420_10LE})
    expect_cleaner(Picture::scene(format, 190, 120), 15, 5);
}

// Rounding to 8 bits would add three times this noise.
TEST(sixteen_bit_rgb_keeps_its_precision) {
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_RGBA64_LE, GST_VIDEO_FORMAT_ARGB64}) {
    Picture ramps(format, 190, 120);
    ramps.fill([](int component, int x, int y) { return 20 + 70 * component + (x + y) * 0.01; });
    expect_cleaner(ramps, 0.1, 6);
  }
}

TEST(interlaced_frames_are_denoised_field_by_field) {
  const Picture noisy = noisy_frame();
  Harness harness({{"sigma", "15"}, {"temporal", "false"}});
  harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
  ck_assert(harness.process(noisy) == field_by_field(noisy));
  for (int height = 1; height <= 7; height++) {
    const Picture flat = Picture::flat(GST_VIDEO_FORMAT_NV12, 20, height, 77);
    ck_assert_msg(harness.process(flat) == flat, "%d rows", height);
  }

  harness.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;
  ck_assert(harness.process(noisy) == by_kernels(noisy, {.sigma = 15}));
  Owned<GstBuffer> flagged = harness.buffer_of(noisy);
  GST_BUFFER_FLAG_SET(flagged.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  ck_assert(read_picture(harness.process(std::move(flagged)).get(), noisy) ==
            field_by_field(noisy));
}

}  // namespace
}  // namespace cudafilters::test

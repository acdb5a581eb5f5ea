// The decisions behind a camera's connection. Each test passes in the time, so none waits.
#include <random>

#include "tests/support/suite.h"
#include "tools/restream/ingest/frame_rate.h"
#include "tools/restream/ingest/key_frames.h"
#include "tools/restream/ingest/retry.h"
#include "tools/restream/ingest/stats.h"
#include "tools/restream/ingest/wanted_filters.h"
#include "tools/restream/ingest/watchdog.h"

namespace cudafilters::test {
namespace {

using namespace restream::ingest;
using common::Failure;
using Kind = Failure::Kind;

// A clock that did not start at 0, as the system's does not.
constexpr GstClockTime at(double seconds) {
  return static_cast<GstClockTime>((5000 + seconds) * GST_SECOND);
}

RetryPolicy with_gpu() { return {/*may_use_udp=*/true, /*has_gpu=*/true}; }

RetryPolicy::Decision fail_with(RetryPolicy& retry, Kind kind, double seconds = 0) {
  return retry.after(Failure("cause.", kind), at(seconds));
}

std::vector<int> delays(RetryPolicy& retry, Kind kind, int count) {
  std::vector<int> result(count);
  for (int& delay : result) delay = static_cast<int>(fail_with(retry, kind).delay.count());
  return result;
}

TEST(the_backoff_doubles_up_to_a_limit_for_its_kind) {
  RetryPolicy retry = with_gpu();
  ck_assert(delays(retry, Kind::kSourceAbsent, 4) == std::vector({250, 500, 1000, 1000}));
  ck_assert(delays(retry, Kind::kOther, 9) ==
            std::vector({250, 500, 1000, 2000, 4000, 8000, 16000, 32000, 32000}));
  ck_assert_int_eq(delays(retry, Kind::kOther, 100).back(), 32000);
  retry.reset_backoff();
  ck_assert(delays(retry, Kind::kOther, 2) == std::vector({250, 500}));
}

TEST(a_repeated_cause_is_logged_at_powers_of_two_and_a_new_one_at_once) {
  RetryPolicy retry = with_gpu();
  std::vector<int> logged;
  for (int attempt = 1; attempt <= 20; attempt++) {
    if (!fail_with(retry, Kind::kOther).message.empty()) logged.push_back(attempt);
  }
  ck_assert(logged == std::vector({1, 2, 4, 8, 16}));
  ck_assert(retry.after(Failure("other."), at(0)).message ==
            "other; attempt 21, the next in 32000 ms");
}

TEST(each_fallback_is_tried_once_and_at_once) {
  for (const auto& [kind, fallbacks] : {std::pair{Kind::kTransport, Fallbacks{.no_tcp = true}},
                                        std::pair{Kind::kNvdec, Fallbacks{.no_nvdec = true}},
                                        std::pair{Kind::kNvenc, Fallbacks{.no_nvenc = true}},
                                        std::pair{Kind::kAudio, Fallbacks{.no_audio = true}}}) {
    RetryPolicy retry = with_gpu();
    ck_assert_int_eq(fail_with(retry, kind).delay.count(), 0);
    ck_assert(retry.fallbacks() == fallbacks);
    ck_assert_int_eq(fail_with(retry, kind).delay.count(), 250);
    ck_assert(retry.fallbacks() == Fallbacks{});
  }
}

TEST(a_fixed_transport_has_no_fallback) {
  RetryPolicy retry(/*may_use_udp=*/false, /*has_gpu=*/true);
  ck_assert_int_eq(fail_with(retry, Kind::kTransport).delay.count(), 250);
  ck_assert(retry.fallbacks() == Fallbacks{});
}

TEST(an_unknown_codec_failure_leaves_out_each_part_in_turn) {
  RetryPolicy retry = with_gpu();
  ck_assert(fail_with(retry, Kind::kTransport).message == "cause; trying over UDP");
  for (const std::string parts :
       {"NVENC", "NVDEC", "NVDEC or NVENC", "audio", "NVDEC or NVENC or audio"})
    ck_assert(fail_with(retry, Kind::kAnyCodec).message ==
              "cause; trying over UDP without " + parts);
  ck_assert_int_eq(fail_with(retry, Kind::kAnyCodec).delay.count(), 250);

  RetryPolicy on_cpu(/*may_use_udp=*/true, /*has_gpu=*/false);
  ck_assert(fail_with(on_cpu, Kind::kAnyCodec).message == "cause; trying without audio");
  ck_assert_int_eq(fail_with(on_cpu, Kind::kAnyCodec).delay.count(), 250);
}

TEST(a_codec_that_had_worked_is_given_up_only_if_it_fails_twice_in_ten_minutes) {
  RetryPolicy retry = with_gpu();
  for (const auto& [seconds, is_given_up] : {std::pair{0, false}, {601, false}, {1200, true}}) {
    retry.reset_backoff();
    fail_with(retry, Kind::kNvdec, seconds);
    ck_assert(retry.fallbacks().no_nvdec == is_given_up);
  }
}

// Whether the watchdog is content just before this time, and fails just after it as described.
bool expires(const Watchdog& watchdog, double seconds, const std::string& cause, Kind kind) {
  watchdog.check(at(seconds - 0.01));
  try {
    watchdog.check(at(seconds + 0.01));
  } catch (const Failure& failure) {
    return failure.what() == cause && failure.kind == kind;
  }
  return false;
}

restream::config::SourceSettings source(int timeout_seconds, bool is_file = false) {
  restream::config::SourceSettings settings;
  settings.timeout_seconds = timeout_seconds;
  if (is_file) settings.kind = restream::config::SourceKind::kFile;
  return settings;
}

TEST(a_source_has_ten_seconds_or_its_timeout_to_start) {
  const std::string cause = "the camera does not answer, or sends no video";
  ck_assert(expires(Watchdog(source(3), at(0)), 10, cause, Kind::kSourceAbsent));
  ck_assert(expires(Watchdog(source(25), at(0)), 25, cause, Kind::kSourceAbsent));
  ck_assert(expires(Watchdog(source(3, true), at(0)), 10,
                    "the file has no video, or is too slow to open", Kind::kOther));
}

TEST(a_camera_times_out_after_its_last_data) {
  Watchdog watchdog(source(3), at(0));
  watchdog.note_data(at(1));
  watchdog.note_data(at(20));
  // A streaming thread may note a time after the checking thread has read the clock.
  watchdog.check(at(19));
  ck_assert(expires(watchdog, 23, "the camera sent no video for 3 s", Kind::kSourceAbsent));
}

TEST(data_that_gives_no_frames_times_out) {
  const std::string cause = "no frame could be decoded and denoised for half a minute";
  Watchdog camera(source(3), at(0));
  camera.note_data(at(32));
  ck_assert(expires(camera, 33, cause, Kind::kOther));

  Watchdog file(source(3, true), at(0));
  file.note_data(at(0));
  file.note_frame(at(20));
  ck_assert(expires(file, 53, cause, Kind::kOther));
}

TEST(a_decoder_that_falls_behind_resumes_at_a_key_frame) {
  constexpr bool kKey = true;
  DecoderGate gate;
  ck_assert(gate.admit(!kKey, 0, at(0)));
  ck_assert(gate.admit(kKey, 0, at(1)));
  ck_assert(gate.admit(!kKey, GST_SECOND, at(2)));
  ck_assert(!gate.admit(kKey, GST_SECOND + 1, at(3)));
  ck_assert(!gate.admit(!kKey, 0, at(4)));
  ck_assert(gate.admit(kKey, 0, at(5)));
}

TEST(with_no_key_frames_it_resumes_once_it_has_caught_up) {
  DecoderGate gate;
  ck_assert(gate.admit(true, 0, at(0)));
  ck_assert(!gate.admit(false, 2 * GST_SECOND, at(20)));
  ck_assert(!gate.admit(false, GST_SECOND / 2, at(21)));
  ck_assert(gate.admit(false, 0, at(22)));
}

TEST(a_wrong_login_is_tried_twice_in_a_minute_and_then_minutes_apart) {
  RetryPolicy retry = with_gpu();
  ck_assert(delays(retry, Kind::kLogin, 3) == std::vector({30'000, 120'000, 240'000}));
  // A camera that restarts in between has not forgotten them.
  fail_with(retry, Kind::kSourceAbsent);
  ck_assert(delays(retry, Kind::kLogin, 3) == std::vector({480'000, 900'000, 900'000}));
}

TEST(a_path_that_has_played_is_retried_quickly) {
  RetryPolicy retry = with_gpu();
  ck_assert_int_eq(delays(retry, Kind::kNoSuchStream, 9).back(), 32000);
  retry.note_that_it_played();
  ck_assert_int_eq(delays(retry, Kind::kNoSuchStream, 9).back(), 1000);
}

TEST(the_frame_rate_is_the_stated_one_until_the_frames_show_another) {
  for (const auto& [stated, real, changes] : {std::tuple{0, 5.0, 1},
                                              {0, 50.0, 1},
                                              {30, 12.5, 1},
                                              {30, 29.0, 0},
                                              {0, 25.0, 0},
                                              {0, 0.2, 1}}) {
    FrameRateMeter meter;
    double believed = meter.believed({stated, 1}).value();
    int changed = 0;
    for (int frame = 0; frame < 300; frame++) {
      if (!meter.count(at(frame / real))) continue;
      changed++;
      believed = meter.believed({stated, 1}).value();
    }
    ck_assert(changed == changes && std::abs(believed / real - 1) < 0.05);
  }
}

TEST(one_pause_does_not_change_the_frame_rate) {
  for (int before = 0; before < 60; before++) {
    FrameRateMeter meter;
    meter.believed({25, 1});
    for (int frame = 0; frame < 200; frame++)
      ck_assert(!meter.count(at(frame / 25.0 + (frame > before ? 2.7 : 0))));
  }
}

TEST(two_stalls_in_a_row_do_not_lower_the_frame_rate) {
  FrameRateMeter meter;
  meter.believed({25, 1});
  for (int frame = 0; frame < 200; frame++)
    ck_assert(!meter.count(at(frame / 25.0 + (frame > 60 ? 2.5 : 0) + (frame > 64 ? 1.9 : 0))));
}

TEST(too_low_a_frame_rate_is_raised_once_while_frames_are_being_dropped) {
  FrameRateMeter meter;
  double believed = meter.believed({25, 1}).value();
  int changed = 0;
  for (int frame = 0; frame < 500; frame++) {
    const bool is_dropped = frame % 100 > 10 && frame % 100 < 25;
    if (is_dropped || !meter.count(at(frame / 50.0))) continue;
    changed++;
    believed = meter.believed({25, 1}).value();
  }
  ck_assert(changed == 1 && std::abs(believed - 50) < 1);
}

TEST(key_frames_come_on_request_and_two_seconds_after_the_last) {
  KeyFrameTimer timer;
  std::vector<int> due;
  for (int frame = 0; frame < 24; frame++) {
    if (timer.is_due(at(frame / 4.0), frame == 11)) due.push_back(frame);
  }
  ck_assert(due == std::vector({0, 8, 11, 19}));
}

TEST(the_status_line_comes_from_two_snapshots) {
  CameraStats earlier;
  earlier.time = at(0);
  earlier.frames = 100;
  earlier.drops = 3;
  CameraStats later;
  later.time = at(4);
  later.has_signal = true;
  later.cause = "connection refused";
  later.frames = 150;
  later.drops = 7;
  later.noise = 9.96;
  later.readers = 2;
  ck_assert(status_line(earlier, later) == "12.5 fps, 7 dropped, noise 10.0, 2 clients");
  later.has_signal = false;
  ck_assert(status_line(later, later) ==
            "0.0 fps, 7 dropped, noise 10.0, 2 clients, no signal: connection refused");
}

TEST(a_decimator_gives_the_lower_of_the_two_rates_despite_jitter) {
  std::mt19937 random(1);
  for (int source = 1; source <= 60; source++) {
    for (const int wanted : {1, 5, 7, 25, 30}) {
      Decimator decimator(wanted);
      const GstClockTime interval = GST_SECOND / source;
      int kept = 0;
      for (int i = 0; i < 20 * source; i++)
        kept +=
            decimator.admit(GST_SECOND * 1000 + i * interval + random() % (interval / 3)) ? 1 : 0;
      ck_assert_msg(std::abs(kept - 20 * std::min(source, wanted)) <= 1, "%d of %d gave %d", wanted,
                    source, kept);
      ck_assert(decimator.admit(0));
    }
  }
}

TEST(fractions_keep_their_shape_until_the_regions_change) {
  common::FilterSettings settings;
  const auto set = [&](const std::string& key, const std::string& value) {
    settings.properties[key] = {key, value, {}};
  };
  set(common::kRegions, "0,0,0.5,0.5");
  set(common::kRegionsSize, "1x1");
  WantedFilters wanted(settings);
  const WantedFilters::Settings first = wanted.get_for_frame(16, 9);
  ck_assert(wanted.get_for_frame(9, 16) == first);
  set("cudabm3d.strength", "2");
  wanted.set(settings);
  ck_assert(wanted.get_for_frame(9, 16)->text_of(common::kRegionsSize) == "1x1@16x9");
  set(common::kRegions, "0,0,1,0.5");
  wanted.set(settings);
  ck_assert(wanted.get_for_frame(9, 16)->text_of(common::kRegionsSize) == "1x1@9x16");
}

}  // namespace
}  // namespace cudafilters::test

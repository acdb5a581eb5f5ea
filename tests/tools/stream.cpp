// One stream with many readers. Times are in milliseconds, and samples are empty.
#include "tools/restream/stream/stream.h"

#include <thread>
#include <vector>

#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

using namespace restream::stream;
using restream::stream::Stream;  // and not the CUDA stream of the kernels
using Times = std::vector<int>;

constexpr bool kKey = true;
constexpr bool kDelta = false;

// Subscribes a reader, and records the pts of all that it is given.
class Recorder {
 public:
  explicit Recorder(Stream& stream)
      : subscription_(stream.subscribe(std::make_unique<Input>(*this), stream.audio_format())) {}

  std::array<Times, kTrackCount> times;
  std::array<guint64, kTrackCount> backlog{};

 private:
  struct Input : Reader {
    explicit Input(Recorder& recorder) : recorder(recorder) {}
    [[nodiscard]] guint64 backlog(Track track) const override { return recorder.backlog[track]; }
    void write(Track track, GstSample* /*sample*/, GstClockTime pts) override {
      recorder.times[track].push_back(static_cast<int>(pts / GST_MSECOND));
    }
    Recorder& recorder;
  };

  Stream::Subscription subscription_;
};

Owned<GstSample> sample(const char* media_type, bool is_key_frame) {
  const Owned<GstBuffer> buffer(gst_buffer_new());
  if (!is_key_frame) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DELTA_UNIT);
  const Owned<GstCaps> caps(gst_caps_new_empty_simple(media_type));
  return Owned<GstSample>(gst_sample_new(buffer.get(), caps.get(), nullptr, nullptr));
}

struct Writer {
  std::shared_ptr<Stream> stream = std::make_shared<Stream>();

  void video(int time, bool is_key_frame) const {
    stream->write_video(sample("video/x-h264", is_key_frame).get(), time * GST_MSECOND);
  }
  void slate(int time) const {
    stream->insert_video(sample("video/x-h264", kKey).get(), time * GST_MSECOND);
  }
  void audio(int time, const char* format = "audio/x-mulaw") const {
    stream->write_audio(sample(format, kKey).get(), time * GST_MSECOND);
  }
};

TEST(each_reader_asks_for_a_key_frame_and_starts_there_at_zero) {
  const Writer writer;
  ck_assert(!writer.stream->take_key_frame_request());
  const Recorder first(*writer.stream);
  ck_assert(writer.stream->take_key_frame_request());
  writer.video(1000, kKey);
  ck_assert(!writer.stream->take_key_frame_request());

  const Recorder second(*writer.stream);
  writer.stream->take_key_frame_request();
  writer.video(1040, kDelta);
  ck_assert(writer.stream->take_key_frame_request());
  writer.video(1080, kKey);
  writer.video(1120, kDelta);
  ck_assert(first.times[kVideo] == Times({0, 40, 80, 120}));
  ck_assert(second.times[kVideo] == Times({0, 40}));
}

TEST(a_slow_reader_resumes_at_a_key_frame_once_its_queue_is_empty) {
  const Writer writer;
  Recorder slow(*writer.stream);
  const Recorder other(*writer.stream);
  writer.stream->take_key_frame_request();
  int time = 0;
  for (const auto& [backlog, is_key_frame] :
       {std::pair{0, kKey}, {30, kDelta}, {31, kDelta}, {1, kDelta}, {1, kKey}}) {
    slow.backlog[kVideo] = backlog;
    writer.video(10 * time++, is_key_frame);
  }
  ck_assert(!writer.stream->take_key_frame_request());
  slow.backlog[kVideo] = 0;
  writer.video(50, kDelta);
  ck_assert(writer.stream->take_key_frame_request());
  writer.video(60, kKey);
  ck_assert(slow.times[kVideo] == Times({0, 10, 60}));
  ck_assert(other.times[kVideo] == Times({0, 10, 20, 30, 40, 50, 60}));
}

TEST(after_a_slate_the_video_resumes_at_a_key_frame_and_time_does_not_go_back) {
  const Writer writer;
  const Recorder reader(*writer.stream);
  writer.video(1000, kKey);
  writer.stream->take_key_frame_request();
  writer.slate(1500);
  ck_assert(writer.stream->take_key_frame_request());
  writer.video(1410, kDelta);
  writer.video(1450, kKey);
  writer.video(1490, kDelta);
  writer.video(1530, kDelta);
  ck_assert(reader.times[kVideo] == Times({0, 500, 501, 502, 530}));
}

TEST(audio_starts_with_the_video_and_shares_its_timeline) {
  const Writer writer;
  writer.audio(100);
  const Recorder reader(*writer.stream);
  writer.audio(120);
  ck_assert(reader.times[kAudio].empty());
  writer.slate(1000);
  ck_assert(reader.times[kAudio] == Times{0});
  writer.audio(1020);
  ck_assert(reader.times[kAudio] == Times({0, 20}));
}

TEST(a_reader_gets_audio_only_in_its_own_format_and_while_it_keeps_up) {
  const Writer writer;
  const Recorder too_early(*writer.stream);
  writer.audio(0);
  Recorder reader(*writer.stream);
  writer.video(0, kKey);
  writer.audio(20, "audio/x-alaw");
  reader.backlog[kAudio] = 60;
  writer.audio(40);
  reader.backlog[kAudio] = 59;
  writer.audio(60);
  ck_assert(reader.times[kAudio] == Times({0, 60}));
  ck_assert(too_early.times[kAudio].empty());
}

TEST(a_stream_has_no_audio_after_fifty_frames_without) {
  const Writer writer;
  ck_assert(!writer.stream->audio_format());
  writer.audio(0);
  for (int i = 0; i < 50; i++) writer.stream->count_frame();
  ck_assert(writer.stream->audio_format() != nullptr);
  writer.stream->count_frame();
  ck_assert(!writer.stream->audio_format());
  writer.audio(2000);
  ck_assert(writer.stream->audio_format() != nullptr);
}

TEST(a_subscription_keeps_its_stream_alive) {
  Writer writer;
  const std::weak_ptr<Stream> stream = writer.stream;
  {
    const Recorder reader(*writer.stream);
    writer.stream.reset();
    ck_assert_int_eq(stream.lock()->reader_count(), 1);
  }
  ck_assert(stream.expired());
}

TEST(readers_come_and_go_while_frames_are_written) {
  const Writer writer;
  const Recorder steady(*writer.stream);
  {
    const std::jthread visitor([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) const Recorder brief(*writer.stream);
    });
    for (int i = 0; i < 5000; i++) writer.video(i, kKey);
  }
  ck_assert_int_eq(steady.times[kVideo].size(), 5000);
  ck_assert_int_eq(writer.stream->reader_count(), 1);
}

}  // namespace
}  // namespace cudafilters::test

#include "tools/denoise/video/muxer.h"

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "tools/common/failure.h"
#include "tools/denoise/video/streams.h"
#include "tools/denoise/video/tags.h"

namespace cudafilters::denoise::video {
namespace {

// How long before its time a packet of an MPEG stream is sent. It is the ffmpeg command's value.
constexpr int kMpegDelayMicroseconds = 700000;
// Sound that is out of step by fewer seconds than this is taken for jitter.
constexpr double kMostSoundDrift = 0.1;

bool is_pcm(const AVCodecParameters& codec) {
  return std::string_view(avcodec_get_name(codec.codec_id)).starts_with("pcm_");
}

// Whether it is sound that an edit list hides, and that the decoder does not need to get started.
bool is_trimmed_sound(const AVStream& stream, const AVPacket& packet) {
  const AVCodecParameters& codec = *stream.codecpar;
  if (codec.codec_type != AVMEDIA_TYPE_AUDIO || (packet.flags & AV_PKT_FLAG_DISCARD) == 0 ||
      packet.pts == AV_NOPTS_VALUE || stream.start_time == AV_NOPTS_VALUE)
    return false;
  if (is_pcm(codec) || packet.pts >= stream.start_time) return true;
  const int64_t pre_roll = std::max(
      2 * packet.duration,
      av_rescale_q(codec.seek_preroll, {1, std::max(codec.sample_rate, 1)}, stream.time_base));
  return packet.pts + packet.duration + pre_roll <= stream.start_time;
}

// A unit in which the start of each track is exact, since an edit list is in the movie's unit.
int64_t movie_timescale(const AVFormatContext& file) {
  int64_t finest = 10'000'000;
  // Chapters are in that unit too, and the muxer drops one whose length needs more than 31 bits.
  int64_t previous = 0;
  for (const AVChapter* chapter : std::span(file.chapters, file.nb_chapters)) {
    for (const int64_t time : {chapter->start, chapter->end}) {
      const int64_t seconds = av_rescale_q(time, chapter->time_base, {1, 1});
      finest = std::min(finest, INT32_MAX / (std::abs(seconds - previous) + 2));
    }
    previous = av_rescale_q(chapter->start, chapter->time_base, {1, 1});
  }
  int64_t scale = 1000;
  for (const AVStream* stream : streams_of(file)) {
    const int64_t finer = std::lcm<int64_t>(scale, stream->time_base.den);
    if (finer > 0 && finer <= finest) scale = finer;
  }
  return scale;
}

}  // namespace

Muxer::Muxer(const Task& task, const Demuxer& input, const Picture& picture,
             const Container& container, const AVCodecContext& encoder, Losses& losses)
    : task_(task),
      input_(input),
      picture_(picture),
      container_(container),
      video_index_(input.video().index),
      video_time_base_(input.video().time_base),
      has_constant_rate_(container.needs_constant_rate(input.file())),
      file_(container.new_file()) {
  const AVFormatContext& original = input.file();
  // A broadcast's clock starts anywhere. In another container, that would be hours of nothing.
  const bool has_free_clock =
      (original.iformat->flags & AVFMT_TS_DISCONT) != 0 && !container.is_kind_of(original);
  if ((has_free_clock || input.is_live() || has_constant_rate_) &&
      original.start_time != AV_NOPTS_VALUE)
    shift_ = -original.start_time;

  for (const AVStream* stream : streams_of(original)) {
    if (stream->index == video_index_) {
      routes_.push_back(
          {&add_video(encoder), has_constant_rate_ ? encoder.time_base : video_time_base_});
    } else {
      routes_.push_back({carry_stream(task, original, *stream, container, encoder, *file_, losses),
                         stream->time_base});
    }
    if (routes_.back().stream != nullptr && container.is({"mpegts"}) &&
        container.is_kind_of(original))
      routes_.back().stream->id = stream->id;
  }
  copy_file_tags(task, original, container, shift_, *file_, losses);
  fit_track_tags(container, *file_, losses);
  copy_programmes(losses);
  if (container.is({"mpegts"}) || container.is_program_stream())
    file_->max_delay = kMpegDelayMicroseconds;
  settings_ = settings(losses);
}

AVStream& Muxer::add_video(const AVCodecContext& encoder) {
  const AVStream& original = input_.video();
  AVStream& stream = add_encoded_stream(*file_, encoder);
  if (!has_constant_rate_) stream.time_base = video_time_base_;
  stream.disposition = original.disposition;
  copy_tags(task_, original.metadata, &stream.metadata);
  remove_statistics(&stream.metadata);
  for (const auto& [type, data] : picture_.side_data) {
    if (type != AV_PKT_DATA_DOVI_CONF || !drops(task_, Part::kDynamicHdr))
      set_side_data(stream, type, data);
  }
  return stream;
}

void Muxer::copy_programmes(Losses& losses) {
  // A recording of one service still lists the others, with no streams.
  std::vector<const AVProgram*> kept;
  for (const AVProgram* programme : std::span(input_.file().programs, input_.file().nb_programs)) {
    if (programme->id > 0 &&
        std::ranges::any_of(std::span(programme->stream_index, programme->nb_stream_indexes),
                            [&](unsigned index) { return routes_[index].stream != nullptr; }))
      kept.push_back(programme);
  }
  if (kept.empty()) return;
  if (!container_.holds_programmes(kept.size())) {
    if (kept.size() > 1) {
      losses.push_back({Part::kTags, "the division into programmes", "write a .ts file"});
    } else if (!is_one_of(tag_of(kept[0]->metadata, "service_name"), {"", "Service01"})) {
      // Service01 is what FFmpeg calls a service that has no name.
      task_.report.notice("the name of its service is left out, since only MPEG-TS holds it");
    }
    return;
  }
  for (const AVProgram* original : kept) {
    copy_tags(task_, original->metadata,
              &allocated(av_new_program(file_.get(), original->id))->metadata);
    for (const unsigned index : std::span(original->stream_index, original->nb_stream_indexes)) {
      if (const AVStream* stream = routes_[index].stream)
        av_program_add_stream_index(file_.get(), original->id, stream->index);
    }
  }
  // Players do not find a stream that is in no programme.
  for (const AVStream* stream : streams_of(*file_)) {
    if (av_find_program_from_stream(file_.get(), nullptr, stream->index) == nullptr)
      av_program_add_stream_index(file_.get(), kept[0]->id, stream->index);
  }
}

Settings Muxer::settings(Losses& losses) {
  if (container_.is_matroska()) return {{"default_mode", "passthrough"}};
  const bool leaves_room_for_delay = input_.file().start_time + shift_ > kMpegDelayMicroseconds;
  if (container_.is({"mpegts"})) return {{"mpegts_copyts", leaves_room_for_delay ? "1" : "0"}};
  if (container_.is_program_stream() && container_.is_kind_of(input_.file()))
    return {{"preload", "0"}};
  if (!container_.is_mp4_or_mov()) return {};

  std::string flags;
  const AVCodecParameters& video = *routes_[video_index_].stream->codecpar;
  if (video.color_primaries != AVCOL_PRI_UNSPECIFIED || video.color_trc != AVCOL_TRC_UNSPECIFIED ||
      video.color_space != AVCOL_SPC_UNSPECIFIED || video.color_range == AVCOL_RANGE_JPEG)
    flags += "+write_colr";
  if (picture_.side_data.contains(AV_PKT_DATA_ICC_PROFILE)) flags += "+write_colr+prefer_icc";
  const bool has_cover = std::ranges::any_of(streams_of(*file_), [](const AVStream* stream) {
    return (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
  });
  // The muxer writes either QuickTime's keys or iTunes' atoms, and a cover is one of the latter.
  for (const std::string& key : tags_needing_keys(*file_)) {
    if (!has_cover) {
      flags += "+use_metadata_tags";
      remove_repeated_tags(&file_->metadata);
    } else if (!key.starts_with("itun")) {
      losses.push_back(
          {Part::kCovers, "a cover together with the tag " + key, "write an .mkv file"});
    } else {
      task_.report.notice(
          "iTunes' private tags are left out, since they cannot stand beside a cover");
    }
  }
  Settings settings{{"movie_timescale", std::to_string(movie_timescale(*file_))}};
  if (!flags.empty()) settings["movflags"] = flags;
  return settings;
}

void Muxer::start(const std::stop_token& abandon) {
  io_.emplace(task_.output == kPipe ? kPipe : task_.partial_output, FileIo::Mode::kWrite, abandon);
  file_->pb = io_->get();
  check_written(avformat_write_header(file_.get(), Dictionary(settings_).get()));
}

void Muxer::place(AVFrame& frame) {
  if (!has_constant_rate_) return;
  const AVRational period = av_inv_q(picture_.rate);
  if (av_rescale_q(frame.pts - picture_.first->pts, video_time_base_, period) != frames_placed_)
    accept(task_, {{Part::kTiming, "the variable frame rate", "write an .mkv or .mp4 file"}});
  frame.pts = av_rescale_q(picture_.first->pts, video_time_base_, period) + frames_placed_++;
  set_duration(frame, 1);
}

// Muxers refuse a packet that is not after the one before. Returns false to leave it out.
bool Muxer::keep_in_order(Route& route, AVPacket& packet) const {
  if (packet.dts == AV_NOPTS_VALUE) return true;
  if (route.last_dts != AV_NOPTS_VALUE) {
    const int64_t earliest =
        route.last_dts + ((file_->oformat->flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1);
    if (packet.dts < earliest) {
      // At each cut of an edit list, the demuxer gives some packets that are not to be played.
      if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0) return false;
      task_.report.notice("some packets are no later than the one before, and are moved after it");
      packet.dts = earliest;
      if (packet.pts != AV_NOPTS_VALUE) packet.pts = std::max(packet.pts, earliest);
    }
  }
  route.last_dts = packet.dts;
  return true;
}

// Some containers play one packet of sound after another, whatever their times.
void Muxer::check_sound_time(Route& route, const AVPacket& packet) const {
  AVCodecParameters& codec = *route.stream->codecpar;
  const bool counts_samples =
      container_.is({"avi", "dv", "mxf"}) || (container_.is_mp4_or_mov() && is_pcm(codec));
  if (codec.codec_type != AVMEDIA_TYPE_AUDIO || !counts_samples ||
      container_.is_kind_of(input_.file()) || packet.pts == AV_NOPTS_VALUE)
    return;
  const auto seconds = [](int64_t time, AVRational unit) {
    return static_cast<double>(time) * av_q2d(unit);
  };
  const double time = seconds(packet.pts, route.time_base);
  // An edit list holds any start. AVI can delay only the video, and the others neither.
  const double start = container_.is_mp4_or_mov() ? time
                       : container_.is({"avi"})   ? std::min(time, 0.0)
                                                  : seconds(picture_.first->pts, video_time_base_) +
                                                      seconds(shift_, kMicroseconds);
  const double counted = route.counted_time.value_or(start);
  if (std::abs(time - counted) > kMostSoundDrift)
    accept(task_,
           {{Part::kTiming,
             route.counted_time ? "a gap or drift in the sound" : "the sound's own start time",
             "write an .mkv file"}});
  // Durations are rounded, so they are not summed.
  const bool has_known_length =
      is_pcm(codec) || is_one_of(codec.codec_id, {AV_CODEC_ID_AAC, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3,
                                                  AV_CODEC_ID_AC3});
  const int samples = has_known_length ? av_get_audio_frame_duration2(&codec, packet.size) : 0;
  route.counted_time = samples > 0 && codec.sample_rate > 0
                           ? counted + seconds(samples, {1, codec.sample_rate})
                           : time + seconds(packet.duration, route.time_base);
}

void Muxer::write(Packet packet) {
  const std::lock_guard lock(lock_);
  while (packet->stream_index >= std::ssize(routes_)) {
    accept_late_stream(task_, input_.file(), *input_.file().streams[routes_.size()]);
    routes_.emplace_back();
  }
  Route& route = routes_[packet->stream_index];
  if (route.stream == nullptr) return;
  if (packet->stream_index != video_index_ && !container_.is_mp4_or_mov() &&
      is_trimmed_sound(*input_.file().streams[packet->stream_index], *packet))
    return;
  int64_t shift = av_rescale_q(shift_, kMicroseconds, route.time_base);
  // Matroska's demuxer takes Opus's delay off the times. Before FFmpeg 6, its muxer does not add
  // it.
  const AVCodecParameters& codec = *route.stream->codecpar;
  if (LIBAVFORMAT_VERSION_MAJOR < 60 && container_.is_matroska() &&
      codec.codec_id == AV_CODEC_ID_OPUS)
    shift += av_rescale_q(codec.initial_padding, {1, 48000}, route.time_base);
  shift_times(*packet, shift);
  check_sound_time(route, *packet);
  av_packet_rescale_ts(packet.get(), route.time_base, route.stream->time_base);
  if (packet->stream_index == video_index_) repeat_theora_frame(packet->dts);
  if (!keep_in_order(route, *packet)) return;
  packet->stream_index = route.stream->index;
  packet->pos = -1;
  // It waits for a sparse stream for ten seconds of the file's time at most, which bounds its
  // queue.
  check_written(av_interleaved_write_frame(file_.get(), packet.get()));
}

// Ogg counts packets to tell the time, so a frame that lasts longer is followed by empty ones.
void Muxer::repeat_theora_frame(int64_t until) {
  Route& route = routes_[video_index_];
  if (!container_.is({"ogg", "ogv"}) || route.stream->codecpar->codec_id != AV_CODEC_ID_THEORA ||
      route.last_dts == AV_NOPTS_VALUE)
    return;
  while (route.last_dts + 1 < until) {
    const Packet repeat = new_packet();
    repeat->stream_index = route.stream->index;
    repeat->pts = repeat->dts = ++route.last_dts;
    repeat->duration = 1;
    check_written(av_interleaved_write_frame(file_.get(), repeat.get()));
  }
}

void Muxer::finish() {
  check_written(av_write_trailer(file_.get()));
  check_written(io_->close());
}

void Muxer::check_written(int result) const {
  if (file_->pb->error < 0) result = file_->pb->error;
  if (result == AVERROR_EXIT) throw Interrupted();
  if (result == AVERROR(EPIPE))
    throw common::Failure("the program that reads the output has closed the pipe");
  if (is_one_of(result, {AVERROR(ENOSPC), AVERROR(EDQUOT), AVERROR(EFBIG)}))
    throw common::Failure("the output cannot be written: " + error_text(result) +
                          ". Make room on its disk.");
  check(result, "the output cannot be written");
}

}  // namespace cudafilters::denoise::video

// What the output's container can hold. libavformat discards much of the rest without a word.
#pragma once

#include <string_view>

#include "tools/denoise/task.h"
#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {

class Container {
 public:
  // It goes by the output's name. Throws Failure.
  explicit Container(const Task& task);

  [[nodiscard]] bool is(std::initializer_list<std::string_view> muxers) const {
    return is_one_of(std::string_view(format_->name), muxers);
  }
  [[nodiscard]] bool is_mp4_or_mov() const { return is({"mov", "mp4", "ipod", "3gp", "3g2"}); }
  [[nodiscard]] bool is_matroska() const { return is({"matroska", "webm"}); }
  [[nodiscard]] bool is_program_stream() const { return is({"mpeg", "svcd", "vob", "dvd"}); }
  [[nodiscard]] bool is_y4m() const { return is({"yuv4mpegpipe"}); }
  [[nodiscard]] bool is_kind_of(const AVFormatContext& input) const;
  [[nodiscard]] bool wants_global_header() const {
    return (format_->flags & AVFMT_GLOBALHEADER) != 0;
  }

  // Colour tags, HDR metadata, field order, projection and the like, whatever the codec.
  [[nodiscard]] bool describes_video() const { return is_mp4_or_mov() || is_matroska(); }
  [[nodiscard]] bool holds_rotation() const;
  [[nodiscard]] bool holds_chapters() const;
  [[nodiscard]] bool holds_tag(std::string_view key) const;
  [[nodiscard]] bool holds_language(const std::string& language) const;
  [[nodiscard]] bool holds_track_titles() const {
    return describes_video() || is({"avi", "nut", "ogg", "ogv"});
  }
  [[nodiscard]] bool holds_programmes(size_t count) const {
    return is({"mpegts"}) && (!is_m2ts_ || count <= 1);
  }
  [[nodiscard]] bool holds_covers() const { return is({"mp4", "ipod", "matroska"}); }
  [[nodiscard]] bool needs_constant_rate(const AVFormatContext& input) const;
  // Whether it takes this video, and beside it the other stream if there is one.
  [[nodiscard]] bool holds(const AVCodecContext& video, const AVStream* other = nullptr) const;

  // It has no streams and nothing to write to.
  [[nodiscard]] Av<AVFormatContext> new_file() const;

 private:
  [[nodiscard]] bool can_name(const AVCodecParameters& codec) const;

  const AVOutputFormat* format_;
  bool is_m2ts_;  // the transport stream of Blu-ray and AVCHD
};

// These add a stream with the codec's parameters, but no tags.
AVStream& add_encoded_stream(AVFormatContext& file, const AVCodecContext& encoder);
AVStream& add_copied_stream(AVFormatContext& file, const AVStream& original);

}  // namespace cudafilters::denoise::video

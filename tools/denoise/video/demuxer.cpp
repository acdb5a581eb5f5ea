#include "tools/denoise/video/demuxer.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "tools/common/failure.h"
#include "tools/common/setting.h"
#include "tools/denoise/video/dv_date.h"
#include "tools/denoise/video/losses.h"
#include "tools/denoise/video/ogg_pages.h"

namespace cudafilters::denoise::video {
namespace {

using common::Failure;

constexpr const char* kNetworkProtocols =
    "http,https,httpproxy,tcp,tls,udp,rtp,srtp,rtmp,rtmps,srt,crypto";
constexpr const char* kNetworkTimeoutMicroseconds = "20000000";
constexpr size_t kMostHeldBytes = 64 << 20;
// A file may end this much before the time that it states, since muxers round and guess.
constexpr int64_t kDurationSlack = AV_TIME_BASE;
// A smaller step back is jitter, and not the start of another recording.
constexpr int64_t kLeastClockJump = AV_TIME_BASE / 4;

Failure unreadable() { return Failure("cannot read it as a video or a picture"); }

Failure unsupported_still() {
  return Failure("pictures in this format are not supported. Convert it to PNG or TIFF.");
}

bool has_name_of_still(const std::filesystem::path& input) {
  return is_one_of(
      common::lower_case(input.extension()),
      {".arw", ".avif", ".cr2", ".cr3", ".heic", ".heif", ".jxl", ".orf", ".raf", ".rw2"});
}

bool is_still(const AVFormatContext& file) {
  return std::string_view(file.iformat->name).ends_with("_pipe") ||
         is_one_of(tag_of(file.metadata, "major_brand"), {"avif", "heic", "heix", "mif1", "crx "});
}

// The largest video that is no cover, or the first of several such.
int main_video_of(const AVFormatContext& file) {
  int best = -1;
  int64_t best_area = -1;
  for (const AVStream* stream : streams_of(file)) {
    const AVCodecParameters& codec = *stream->codecpar;
    const int64_t area = int64_t{codec.width} * codec.height;
    if (codec.codec_type != AVMEDIA_TYPE_VIDEO || area <= best_area ||
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0)
      continue;
    best = stream->index;
    best_area = area;
  }
  if (best < 0) throw Failure(std::string(unreadable().what()) + ": it has no video track");
  // FFmpeg can draw text as a video.
  if (is_one_of(file.streams[best]->codecpar->codec_id,
                {AV_CODEC_ID_ANSI, AV_CODEC_ID_BINTEXT, AV_CODEC_ID_XBIN, AV_CODEC_ID_IDF}))
    throw unreadable();
  return best;
}

}  // namespace

Demuxer::Demuxer(const Task& task, std::stop_token abandon)
    : task_(task), abandon_(std::move(abandon)) {
  open();
}

bool Demuxer::is(std::string_view format) const {
  return std::string_view(file_->iformat->name).starts_with(format);
}

bool Demuxer::should_stop() const {
  return task_.stop.stop_requested() || abandon_.stop_requested();
}

int Demuxer::open_url(AVFormatContext*& file) const {
  Settings settings{{"protocol_whitelist", kNetworkProtocols},
                    {"rw_timeout", kNetworkTimeoutMicroseconds},
                    {"tls_verify", "1"},
                    {"export_xmp", "1"}};
  // To other protocols, this timeout means that they should listen.
  if (task_.input.native().starts_with("rtsp"))
    settings.insert({{"timeout", kNetworkTimeoutMicroseconds}, {"rtsp_flags", "prefer_tcp"}});
  return avformat_open_input(&file, task_.input.c_str(), nullptr, Dictionary(settings).get());
}

void Demuxer::open() {
  file_.reset();
  position_ = {};
  if (!is_url(task_.input)) io_.emplace(task_.input, FileIo::Mode::kRead, abandon_);
  AVFormatContext* file = allocated(avformat_alloc_context());
  file->opaque = &has_logged_error_;
  file->interrupt_callback = {
      [](void* self) -> int { return static_cast<Demuxer*>(self)->should_stop(); }, this};
  if (io_) file->pb = io_->get();
  // With no protocol allowed, a playlist cannot open what it names.
  const Settings settings{{"protocol_whitelist", "none"}, {"export_xmp", "1"}};
  int result =
      io_ ? avformat_open_input(&file, "", nullptr, Dictionary(settings).get()) : open_url(file);
  file_.reset(file);
  // Errors about the header, such as an unknown codec, are no sign of damage.
  has_logged_error_ = false;
  if (result >= 0) result = avformat_find_stream_info(file, nullptr);
  if (should_stop()) throw Interrupted();
  if (!io_ && result != AVERROR_INVALIDDATA) check(result, "it cannot be opened");
  if (result < 0) throw has_name_of_still(task_.input) ? unsupported_still() : unreadable();
  if (is_still(*file)) throw unsupported_still();
  video_index_ = main_video_of(*file);
  is_live_ = !io_ && file->duration <= 0;
  check_index();
}

Packet Demuxer::read() {
  if (is_rewound_ && !held_.empty()) {
    Packet packet = std::move(held_.front());
    held_.pop_front();
    return packet;
  }
  while (Packet packet = read_new()) {
    if (packet->stream_index == video_index_) {
      position_.has_key_frame |= (packet->flags & AV_PKT_FLAG_KEY) != 0;
      if (!position_.has_key_frame) {
        if (!is_live_)
          task_.report.notice(
              "frames before its first key frame cannot be decoded, and are left out");
        continue;
      }
    }
    if (!is_rewound_) remember(*packet);
    return packet;
  }
  return nullptr;
}

void Demuxer::remember(const AVPacket& packet) {
  held_bytes_ += sizeof(packet) + packet.size;
  if (held_bytes_ <= kMostHeldBytes || held_.empty()) {
    held_.emplace_back(allocated(av_packet_clone(&packet)));
  } else if (!io_ || !io_->is_seekable()) {
    throw Failure("its video starts too long after its other tracks. Save it to a file first.");
  }
}

void Demuxer::rewind() {
  is_rewound_ = true;
  if (held_bytes_ <= kMostHeldBytes || held_.size() == 1) return;
  held_.clear();
  open();
}

Packet Demuxer::read_new() {
  if (position_.has_ended) return nullptr;
  Packet packet = new_packet();
  int result = AVERROR(EAGAIN);
  while (result == AVERROR(EAGAIN) && !should_stop())
    result = av_read_frame(file_.get(), packet.get());
  if (should_stop()) {
    if (!is_live_ || !is_rewound_ || abandon_.stop_requested()) throw Interrupted();
    position_.has_ended = true;
    return nullptr;
  }
  // Matroska's demuxer skips what it cannot read, and says so only in the log.
  if (has_logged_error_.exchange(false) && is("matroska"))
    accept_damage(task_, is_live_, "a part of it cannot be read");
  if (result < 0) {
    position_.has_ended = true;
    if (result == AVERROR_EOF && file_->pb != nullptr && file_->pb->error < 0)
      result = file_->pb->error;
    if (result != AVERROR_EOF)
      accept_damage(task_, is_live_, "reading fails (" + error_text(result) + ")");
    check_end();
    return nullptr;
  }
  if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0)
    accept_damage(task_, is_live_, "a packet is incomplete");
  if (is("mpeg")) join_clock_jump(*packet);
  note_extent(*packet);
  if (!is_rewound_) note_dv_date(*packet);
  return packet;
}

void Demuxer::note_dv_date(const AVPacket& packet) {
  if (packet.stream_index != video_index_ || video().codecpar->codec_id != AV_CODEC_ID_DVVIDEO)
    return;
  const std::string date = dv_recording_date({packet.data, static_cast<size_t>(packet.size)});
  if (!date.empty())
    av_dict_set(&file_->metadata, "creation_time", date.c_str(), AV_DICT_DONT_OVERWRITE);
}

// Where two recordings were joined, the clock may start again, which no muxer takes. The first
// stream to jump fixes the offset, and each other one takes it up when it jumps too.
void Demuxer::join_clock_jump(AVPacket& packet) {
  const AVStream& stream = *file_->streams[packet.stream_index];
  Clock& clock = position_.clocks[stream.index];
  if (!is_one_of(stream.codecpar->codec_type, {AVMEDIA_TYPE_VIDEO, AVMEDIA_TYPE_AUDIO})) {
    clock.offset = position_.clock_offset;
  } else if (packet.dts != AV_NOPTS_VALUE) {
    const int64_t time = av_rescale_q(packet.dts, stream.time_base, kMicroseconds);
    if (time + kLeastClockJump < std::exchange(clock.last_time, time)) {
      if (clock.offset == position_.clock_offset)
        position_.clock_offset = position_.latest_time - time;
      clock.offset = position_.clock_offset;
      task_.report.notice("its clock jumps back, so the later times are moved to follow on");
    }
  }
  shift_times(packet, av_rescale_q(clock.offset, kMicroseconds, stream.time_base));
}

void Demuxer::note_extent(const AVPacket& packet) {
  // DV's sound lies within its frames.
  if (packet.pos >= position_.last_packet_start &&
      (!is("dv") || packet.stream_index == video_index_)) {
    position_.last_packet_start = packet.pos;
    position_.last_packet_end = packet.pos + packet.size;
  }
  const int64_t time = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  if (time == AV_NOPTS_VALUE) return;
  const AVRational unit = file_->streams[packet.stream_index]->time_base;
  position_.latest_time =
      std::max(position_.latest_time,
               av_rescale_q(av_sat_add64(time, packet.duration), unit, kMicroseconds));
  if (packet.stream_index == video_index_)
    position_.latest_video_time =
        std::max(position_.latest_video_time,
                 av_rescale_q(av_sat_add64(time, std::max<int64_t>(packet.duration, 1)), unit,
                              kMicroseconds));
}

void Demuxer::check_index() const {
  if (!is("mov") || !io_ || !io_->is_seekable()) return;
  for (AVStream* stream : streams_of(*file_)) {
    const AVIndexEntry* last =
        avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
    if (last != nullptr && last->pos + last->size > avio_size(file_->pb))
      accept_damage(task_, is_live_, "it is shorter than its index says");
  }
}

// These demuxers discard an incomplete last packet without a word.
bool Demuxer::ends_within_packet() const {
  if (file_->pb == nullptr) return false;
  const int64_t size = std::max(avio_size(file_->pb), avio_tell(file_->pb));
  if (is("yuv4mpegpipe")) return size > position_.last_packet_end;
  if (is("ogg")) return io_ && io_->is_seekable() && ends_within_ogg_page(*file_->pb);
  int64_t unit = 0;
  if (is("dv")) unit = position_.last_packet_end - position_.last_packet_start;
  if (is("mpegts")) av_opt_get_int(file_->priv_data, "ts_packetsize", 0, &unit);
  return unit > 0 && size % unit != 0 && (size - position_.last_packet_start) % unit != 0;
}

// In microseconds, or 0 if it is only an estimate or the file has a better sign of its end.
int64_t Demuxer::stated_duration() const {
  if (file_->duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return 0;
  if (is("asf"))
    return av_rescale_q(std::max<int64_t>(video().duration, 0), video().time_base, kMicroseconds);
  return is("flv") || is("mxf") ? file_->duration : 0;
}

// The demuxer withholds the duration if the file has another size than it states. So this has it
// read the header again, through a reader that tells no size. It is in microseconds, or 0.
int64_t Demuxer::withheld_asf_duration() const {
  if (!is("asf") || file_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM || !io_ ||
      !io_->is_seekable() || avio_seek(file_->pb, 0, SEEK_SET) < 0)
    return 0;
  constexpr int kBufferSize = 4096;
  const auto read = [](void* source, uint8_t* data, int size) {
    return avio_read(static_cast<AVIOContext*>(source), data, size);
  };
  const Av<AVIOContext> reader(
      allocated(avio_alloc_context(static_cast<uint8_t*>(allocated(av_malloc(kBufferSize))),
                                   kBufferSize, 0, file_->pb, read, nullptr, nullptr)));
  const Av<AVFormatContext> header = read_header(*reader, file_->iformat);
  if (!header || header->nb_streams == 0) return 0;
  const AVStream& stream = *header->streams[0];
  return av_rescale_q(std::max<int64_t>(stream.duration, 0), stream.time_base, kMicroseconds);
}

bool Demuxer::lacks_avi_frames() const {
  // A whole AVI file has an index after its packets, unless it was written to a pipe.
  constexpr int64_t kIndexEntrySize = 16;
  constexpr int64_t kFramesIfPiped = 1 << 30;
  if (!is("avi") || avio_size(file_->pb) > position_.last_packet_end + kIndexEntrySize ||
      video().nb_frames >= kFramesIfPiped)
    return false;
  return av_rescale_q(position_.latest_video_time, kMicroseconds, video().time_base) <
         video().nb_frames;
}

void Demuxer::check_end() const {
  if (is_live_) return;
  if (ends_within_packet()) accept_damage(task_, is_live_, "it ends in the middle of a frame");
  const int64_t stated = stated_duration();
  const AVRational rate = video().avg_frame_rate;
  const int64_t frame = rate.num > 0 ? av_rescale(AV_TIME_BASE, rate.den, rate.num) : 0;
  // A wrong size is a sign of a cut already, so that duration gets no slack.
  const int64_t least = std::max(stated - kDurationSlack, withheld_asf_duration()) - 2 * frame;
  if (lacks_avi_frames() || (least > 0 && position_.latest_time < least))
    accept_damage(task_, is_live_, "it ends before the time that it states");
}

}  // namespace cudafilters::denoise::video

// A camera as rtspsrc, with what that needs to play real ones.
#pragma once

#include <memory>

#include "tools/restream/ingest/rtsp/certificate.h"
#include "tools/restream/ingest/rtsp/description.h"
#include "tools/restream/ingest/rtsp/dialogue.h"
#include "tools/restream/ingest/rtsp/repair.h"
#include "tools/restream/ingest/source.h"

namespace cudafilters::restream::ingest::rtsp {

// rtspsrc forgets its seqnum for events when it is told to stop, while its thread may still send
// one. GStreamer then logs a critical error that starts like this, and the event keeps its own.
inline constexpr const char* kHarmlessComplaint = "gst_event_set_seqnum: ";
// Keeps that error out of the process's log.
void hide_harmless_complaint();

class RtspSource final : public Source {
 public:
  // `on_packet` is called for each packet of video.
  RtspSource(const common::Pipeline& pipeline, const config::SourceSettings& camera, bool over_udp,
             PadHandlers handlers, std::function<void()> on_packet);

  [[nodiscard]] GstElement* element() const override { return source_; }
  [[nodiscard]] bool has_answered() const override { return dialogue_.is_playing(); }
  [[nodiscard]] common::Failure explain(GstMessage* error,
                                        const std::stop_token& stop) const override;

 private:
  struct Track {
    Track(const Media& media, bool is_in_order)
        : index(media.index), repair(media.payload_types, media.clock_rate, is_in_order) {}

    guint index;
    RtpRepair repair;
    // Over UDP, reports come on another thread than packets.
    std::atomic<bool> takes_reports = true;
    std::atomic_flag has_pad;
  };

  void choose_tracks(const GstSDPMessage* description);
  Track* track_of(guint index);
  void watch_input(GstPad* manager_pad);
  GstPadProbeReturn on_packet(Track& track, GstPadProbeInfo* info);
  void link_video(GstPad* pad, const GstCaps* caps);
  void link_pad(GstPad* pad);

  const common::Pipeline& pipeline_;
  const config::SourceSettings& camera_;
  const bool over_udp_;
  const PadHandlers handlers_;
  const std::function<void()> on_packet_;
  GstElement* source_;
  Dialogue dialogue_;
  std::optional<CertificateCheck> certificate_check_;  // for rtsps

  std::optional<Track> video_, audio_;
  std::atomic<NalFormat> nal_format_ = NalFormat::kUnknown;
};

}  // namespace cudafilters::restream::ingest::rtsp

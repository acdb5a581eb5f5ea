#pragma once

#include <gst/app/gstappsrc.h>

#include "tools/common/pipeline.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::outputs {

// Queues each track of a stream in an appsrc.
class AppSrcReader : public stream::Reader {
 public:
  // Returns the track's appsrc, for the caller to link.
  GstElement* add_track(GstElement* bin, stream::Track track) {
    GstElement* source =
        common::add_element(bin, "appsrc", {{"is-live", "true"}, {"format", "time"}});
    sources_[track].reset(GST_APP_SRC(gst_object_ref(source)));
    return source;
  }

  [[nodiscard]] guint64 backlog(stream::Track track) const override {
    return gst_app_src_get_current_level_buffers(sources_[track].get());
  }

  void write(stream::Track track, GstSample* sample, GstClockTime pts) override {
    GstBuffer* buffer = gst_buffer_copy(gst_sample_get_buffer(sample));
    buffer->pts = buffer->dts = pts;
    gst_app_src_set_caps(sources_[track].get(), gst_sample_get_caps(sample));
    gst_app_src_push_buffer(sources_[track].get(), buffer);
  }

 protected:
  // Null if the track has not been added.
  [[nodiscard]] GstElement* source(stream::Track track) const {
    return GST_ELEMENT_CAST(sources_[track].get());
  }

 private:
  std::array<Owned<GstAppSrc>, stream::kTrackCount> sources_;
};

}  // namespace cudafilters::restream::outputs

#include "tools/restream/ingest/source.h"

namespace cudafilters::restream::ingest {

using common::Failure;

GstElement* add_parser(const common::Pipeline& pipeline, PadHandlers handlers) {
  GstElement* parser = pipeline.add("parsebin");
  const auto unused = std::make_shared<PadHandlers>(std::move(handlers));
  common::on_signal(parser, "pad-added", [&pipeline, unused](GstPad* pad) {
    const Owned<GstCaps> possible(gst_pad_query_caps(pad, nullptr));
    if (gst_caps_get_size(possible.get()) == 0) return;
    const std::string type = common::media_type(possible.get());
    if (type == "application/x-rtp") {
      pipeline.guarded([] { throw Failure("unknown audio codec", Failure::Kind::kAudio); });
    }
    const bool is_video = type.starts_with("video/") || type.starts_with("image/");
    if (!is_video && !type.starts_with("audio/")) return;
    const auto handler = std::exchange(is_video ? unused->video : unused->audio, nullptr);
    if (!handler) return;
    // The exact format is known only once there is data.
    common::add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER,
                      [&pipeline, handler](GstPad* pad, auto*) {
                        const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
                        if (caps) pipeline.guarded([&] { handler(pad, caps.get()); });
                        return GST_PAD_PROBE_REMOVE;
                      });
  });
  return parser;
}

GstElement* add_file_source(const common::Pipeline& pipeline, const std::string& path,
                            PadHandlers handlers) {
  GstElement* source = pipeline.add("filesrc");
  g_object_set(source, "location", path.c_str(), nullptr);
  common::link({source, add_parser(pipeline, std::move(handlers))});
  return source;
}

}  // namespace cudafilters::restream::ingest

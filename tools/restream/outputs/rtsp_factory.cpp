#include "tools/restream/outputs/rtsp_factory.h"

#include <gst/base/gstbasesink.h>

#include "tools/common/log.h"
#include "tools/common/pipeline.h"
#include "tools/restream/outputs/payloader_bin.h"
#include "tools/restream/outputs/rtsp_client.h"

namespace cudafilters::restream::outputs {
namespace {

struct Mount {
  std::shared_ptr<stream::Stream> stream;
  std::stop_token unmounted;
};

struct StreamFactory {
  GstRTSPMediaFactory parent;
  Mount mount;
};

struct StreamFactoryClass {
  GstRTSPMediaFactoryClass parent_class;
};

G_DEFINE_TYPE(StreamFactory, stream_factory, GST_TYPE_RTSP_MEDIA_FACTORY)

Mount& mount_of(gpointer factory) { return static_cast<StreamFactory*>(factory)->mount; }

GstElement* create_element(GstRTSPMediaFactory* factory, const GstRTSPUrl* url) try {
  const Mount& mount = mount_of(factory);
  Owned<GstElement> bin = make_payloader_bin(*mount.stream);
  // If the factory was unmounted during this request, the callback runs at once.
  keep_alive_with(bin.get(), "on-unmount",
                  std::make_shared<std::stop_callback<std::function<void()>>>(
                      mount.unmounted, disconnector_of(gst_rtsp_context_get_current()->client)));
  return bin.release();
} catch (const common::Failure& failure) {
  common::log(url->abspath, failure.what());
  return nullptr;
}

// Packets are sent as soon as they come. If the sinks waited for each timestamp, a burst at the
// start of a connection would delay all later packets by its length.
void disable_sync(GstRTSPMediaFactory* /*factory*/, GstRTSPMedia* media) {
  const Owned<GstElement> bin(gst_rtsp_media_get_element(media));
  const auto on_element = [](GstBin*, GstElement* element) {
    if (!GST_IS_BASE_SINK(element)) return;
    const auto ignore_clock = [sink = GST_BASE_SINK(element)](GParamSpec*) {
      gst_base_sink_set_sync(sink, FALSE);
    };
    ignore_clock(nullptr);
    // Each PLAY request turns it on again for TCP.
    common::on_signal(element, "notify::sync", ignore_clock);
  };
  common::on_signal(GST_OBJECT_PARENT(bin.get()), "deep-element-added", on_element);
}

void stream_factory_class_init(StreamFactoryClass* klass) {
  klass->parent_class.create_element = create_element;
  klass->parent_class.media_configure = disable_sync;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&mount_of(object));
    G_OBJECT_CLASS(stream_factory_parent_class)->finalize(object);
  };
}

void stream_factory_init(StreamFactory* self) { std::construct_at(&self->mount); }

}  // namespace

Owned<GstRTSPMediaFactory> make_rtsp_factory(std::shared_ptr<stream::Stream> stream,
                                             std::stop_token unmounted) {
  auto* factory = GST_RTSP_MEDIA_FACTORY(g_object_new(stream_factory_get_type(), nullptr));
  mount_of(factory) = {std::move(stream), std::move(unmounted)};
  gst_rtsp_media_factory_set_protocols(
      factory, static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_TCP | GST_RTSP_LOWER_TRANS_UDP));
  return Owned<GstRTSPMediaFactory>(factory);
}

}  // namespace cudafilters::restream::outputs

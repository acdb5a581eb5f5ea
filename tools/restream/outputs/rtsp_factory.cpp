#include "tools/restream/outputs/rtsp_factory.h"

#include <gst/base/gstbasesink.h>

#include "tools/common/log.h"
#include "tools/common/pipeline.h"
#include "tools/restream/outputs/payloader_bin.h"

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

// Closes a client's connection and ends its sessions, unless the client has gone already.
gboolean close_client(gpointer weak_client) {
  const Owned<GstRTSPClient> client(
      GST_RTSP_CLIENT(g_weak_ref_get(static_cast<GWeakRef*>(weak_client))));
  if (!client) return G_SOURCE_REMOVE;
  const Owned<GstRTSPSessionPool> pool(gst_rtsp_client_get_session_pool(client.get()));
  GList* sessions = gst_rtsp_client_session_filter(client.get(), nullptr, nullptr);
  gst_rtsp_client_close(client.get());
  // Closing only empties the sessions, and a client that reconnects would try to resume them.
  for (GList* item = sessions; item != nullptr; item = item->next)
    gst_rtsp_session_pool_remove(pool.get(), GST_RTSP_SESSION(item->data));
  g_list_free_full(sessions, g_object_unref);
  return G_SOURCE_REMOVE;
}

// Returns a function that disconnects the client whose request this thread is handling. Any thread
// may call it, once. The work is left to the client's thread, where no request can be under way.
std::function<void()> disconnector_of_current_client() {
  // The reference is weak, because the client owns the main context that will own the source.
  auto* weak_client = new GWeakRef;
  g_weak_ref_init(weak_client, gst_rtsp_context_get_current()->client);
  const std::shared_ptr<GSource> source(g_timeout_source_new(0), g_source_unref);
  g_source_set_callback(source.get(), close_client, weak_client, [](gpointer data) {
    g_weak_ref_clear(static_cast<GWeakRef*>(data));
    delete static_cast<GWeakRef*>(data);
  });
  const std::shared_ptr<GMainContext> context(
      g_main_context_ref(g_source_get_context(g_main_current_source())), g_main_context_unref);
  // Members are destroyed in reverse order, and an attached source must not outlive its context.
  return
      [both = std::pair{context, source}] { g_source_attach(both.second.get(), both.first.get()); };
}

GstElement* create_element(GstRTSPMediaFactory* factory, const GstRTSPUrl* url) try {
  const Mount& mount = mount_of(factory);
  Owned<GstElement> bin = make_payloader_bin(*mount.stream);
  // If the factory was unmounted during this request, the callback runs at once.
  keep_alive_with(bin.get(), "on-unmount",
                  std::make_shared<std::stop_callback<std::function<void()>>>(
                      mount.unmounted, disconnector_of_current_client()));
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

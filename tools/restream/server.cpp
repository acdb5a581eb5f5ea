#include "tools/restream/server.h"

#include <gst/base/gstbasesink.h>

#include "tools/restream/log.h"
#include "tools/restream/pipeline.h"

namespace cudafilters::restream {
namespace {

constexpr const char* kRole = "viewer";

// Makes each client's media from a broadcast.
struct Factory {
  GstRTSPMediaFactory parent;
  std::shared_ptr<Broadcast> broadcast;
};

struct FactoryClass {
  GstRTSPMediaFactoryClass parent_class;
};

G_DEFINE_TYPE(Factory, factory, GST_TYPE_RTSP_MEDIA_FACTORY)

Factory& as_factory(gpointer object) { return *static_cast<Factory*>(object); }

GstElement* create_element(GstRTSPMediaFactory* factory, const GstRTSPUrl* url) {
  try {
    return as_factory(factory).broadcast->add_client();
  } catch (const Failure& failure) {
    log(url->abspath, failure.what());
    return nullptr;
  }
}

// Packets leave as they come. Timed by the camera's stamps, a first burst would delay all others.
void send_at_once(GstRTSPMediaFactory* /*factory*/, GstRTSPMedia* media) {
  const Owned<GstElement> bin(gst_rtsp_media_get_element(media));
  on_signal(GST_OBJECT_PARENT(bin.get()), "deep-element-added", [](GstBin*, GstElement* element) {
    if (!GST_IS_BASE_SINK(element)) return;
    const auto ignore_clock = [sink = GST_BASE_SINK(element)](GParamSpec*) {
      gst_base_sink_set_sync(sink, FALSE);
    };
    ignore_clock(nullptr);
    // Each PLAY request turns it on again for TCP.
    on_signal(element, "notify::sync", ignore_clock);
  });
}

void factory_class_init(FactoryClass* klass) {
  klass->parent_class.create_element = create_element;
  klass->parent_class.media_configure = send_at_once;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&as_factory(object).broadcast);
    G_OBJECT_CLASS(factory_parent_class)->finalize(object);
  };
}

void factory_init(Factory* self) { std::construct_at(&self->broadcast); }

void require_login(GstRTSPServer* server, const Login& login) {
  const Owned<GstRTSPAuth> auth(gst_rtsp_auth_new());
  g_autoptr(GstRTSPToken) token =
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, kRole, nullptr);
  // Not Basic, in which the password itself crosses the network.
  gst_rtsp_auth_set_supported_methods(auth.get(), GST_RTSP_AUTH_DIGEST);
  gst_rtsp_auth_add_digest(auth.get(), login.user.c_str(), login.password.c_str(), token);
  gst_rtsp_server_set_auth(server, auth.get());
}

// Left open, a client whose sessions are gone would wait for ever in place of reconnecting.
GstRTSPFilterResult close_if_expired(GstRTSPServer* /*server*/, GstRTSPClient* client,
                                     gpointer /*data*/) {
  // Ahead of the pool's clean-up, after which the client would look like a new one.
  const gint64 soon = g_get_monotonic_time() + G_USEC_PER_SEC;
  GList* sessions = gst_rtsp_client_session_filter(client, nullptr, nullptr);
  bool is_expired = sessions != nullptr;
  for (GList* item = sessions; item != nullptr && is_expired; item = item->next) {
    is_expired =
        gst_rtsp_session_is_expired_usec(static_cast<GstRTSPSession*>(item->data), soon) != FALSE;
  }
  g_list_free_full(sessions, g_object_unref);
  return is_expired ? GST_RTSP_FILTER_REMOVE : GST_RTSP_FILTER_KEEP;
}

}  // namespace

Server::Server(ServerConfig config) : config_(std::move(config)) {
  gst_rtsp_server_set_address(server_.get(), config_.address.c_str());
  gst_rtsp_server_set_service(server_.get(), std::to_string(config_.port).c_str());
  gst_rtsp_server_set_backlog(server_.get(), 128);
  // A thread for each client, since a request waits for its camera's next frame.
  gst_rtsp_thread_pool_set_max_threads(
      Owned<GstRTSPThreadPool>(gst_rtsp_server_get_thread_pool(server_.get())).get(), -1);
  if (!config_.login.user.empty()) require_login(server_.get(), config_.login);

  g_autoptr(GError) error = nullptr;
  listener_ = gst_rtsp_server_create_source(server_.get(), nullptr, &error);
  if (listener_ == nullptr) {
    throw Failure("cannot listen on " + config_.address + " port " + std::to_string(config_.port) +
                  " (" + (error != nullptr ? error->message : "no socket") +
                  "). Choose another with --address or --port.");
  }
  g_source_attach(listener_, nullptr);
}

Server::~Server() {
  g_source_destroy(listener_);
  g_source_unref(listener_);
  gst_rtsp_server_client_filter(
      server_.get(), [](auto*, auto*, gpointer) { return GST_RTSP_FILTER_REMOVE; }, nullptr);
}

std::string Server::serve(const std::string& name, std::shared_ptr<Broadcast> broadcast) {
  auto* factory = GST_RTSP_MEDIA_FACTORY(g_object_new(factory_get_type(), nullptr));
  as_factory(factory).broadcast = std::move(broadcast);
  gst_rtsp_media_factory_set_protocols(
      factory, static_cast<GstRTSPLowerTrans>(GST_RTSP_LOWER_TRANS_TCP | GST_RTSP_LOWER_TRANS_UDP));
  if (!config_.login.user.empty()) {
    gst_rtsp_media_factory_add_role(factory, kRole, GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
                                    G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT,
                                    G_TYPE_BOOLEAN, TRUE, nullptr);
  }
  const std::string path = "/" + name;
  gst_rtsp_mount_points_add_factory(
      Owned<GstRTSPMountPoints>(gst_rtsp_server_get_mount_points(server_.get())).get(),
      path.c_str(), factory);
  g_autofree char* url =
      g_uri_join(G_URI_FLAGS_NONE, "rtsp", nullptr, config_.address.c_str(),
                 gst_rtsp_server_get_bound_port(server_.get()), path.c_str(), nullptr, nullptr);
  return url;
}

void Server::end_expired_sessions() {
  gst_rtsp_server_client_filter(server_.get(), close_if_expired, nullptr);
  gst_rtsp_session_pool_cleanup(
      Owned<GstRTSPSessionPool>(gst_rtsp_server_get_session_pool(server_.get())).get());
}

}  // namespace cudafilters::restream

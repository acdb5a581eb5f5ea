#include "tools/restream/outputs/rtsp_server.h"

#include <glib-unix.h>

#include <utility>

#include "tools/common/failure.h"
#include "tools/restream/outputs/rtsp_client.h"
#include "tools/restream/outputs/rtsp_factory.h"

namespace cudafilters::restream::outputs {
namespace {

constexpr const char* kRole = "viewer";
constexpr guint kRoomCheckMilliseconds = 5;

void require_login(GstRTSPServer* server, const config::Login& login) {
  if (login.user.empty()) return gst_rtsp_server_set_auth(server, nullptr);
  const Owned<GstRTSPAuth> auth(gst_rtsp_auth_new());
  g_autoptr(GstRTSPToken) token =
      gst_rtsp_token_new(GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, kRole, nullptr);
  // Basic authentication is left out, because it sends the password itself over the network.
  gst_rtsp_auth_set_supported_methods(auth.get(), GST_RTSP_AUTH_DIGEST);
  gst_rtsp_auth_add_digest(auth.get(), login.user.c_str(), login.password.c_str(), token);
  gst_rtsp_server_set_auth(server, auth.get());
}

GstRTSPFilterResult disconnect(GstRTSPServer* /*server*/, GstRTSPClient* client,
                               gpointer /*data*/) {
  disconnector_of(client)();
  // GST_RTSP_FILTER_REMOVE would close the client from this thread.
  return GST_RTSP_FILTER_KEEP;
}

// A client whose sessions have expired is disconnected. Otherwise it would wait for ever.
GstRTSPFilterResult disconnect_if_expired(GstRTSPServer* server, GstRTSPClient* client,
                                          gpointer data) {
  // This looks a second ahead, to come before the pool's clean-up. Once that has removed its
  // sessions, the client cannot be told from a new one.
  const gint64 soon = g_get_monotonic_time() + G_USEC_PER_SEC;
  GList* sessions = gst_rtsp_client_session_filter(client, nullptr, nullptr);
  bool is_expired = sessions != nullptr;
  for (GList* item = sessions; item != nullptr && is_expired; item = item->next) {
    is_expired =
        gst_rtsp_session_is_expired_usec(static_cast<GstRTSPSession*>(item->data), soon) != FALSE;
  }
  g_list_free_full(sessions, g_object_unref);
  return is_expired ? disconnect(server, client, data) : GST_RTSP_FILTER_KEEP;
}

}  // namespace

RtspServer::RtspServer(config::ServerSettings settings)
    : settings_(std::move(settings)), admission_(server_.get()) {
  admission_.set_max_clients(settings_.max_clients);
  gst_rtsp_server_set_address(server_.get(), settings_.address.c_str());
  gst_rtsp_server_set_service(server_.get(), std::to_string(settings_.port).c_str());
  gst_rtsp_server_set_backlog(server_.get(), 1024);
  gst_rtsp_server_set_thread_pool(server_.get(), make_client_thread_pool().get());
  require_login(server_.get(), settings_.login);

  g_autoptr(GError) error = nullptr;
  socket_.reset(gst_rtsp_server_create_socket(server_.get(), nullptr, &error));
  if (!socket_) {
    throw common::Failure("cannot listen on " + settings_.address + " port " +
                          std::to_string(settings_.port) + " (" +
                          (error != nullptr ? error->message : "no socket") +
                          "). Choose another with --address or --port.");
  }
  listen();
}

void RtspServer::listen() {
  listener_ = g_unix_fd_add(
      g_socket_get_fd(socket_.get()), G_IO_IN,
      [](int, GIOCondition, gpointer self) {
        return static_cast<RtspServer*>(self)->on_connection();
      },
      this);
}

gboolean RtspServer::on_connection() {
  if (admission_.has_room()) {
    gst_rtsp_server_io_func(socket_.get(), G_IO_IN, server_.get());
    return G_SOURCE_CONTINUE;
  }
  admission_.close_overdue_connections();
  // The connection waits in the socket's backlog.
  listener_ = g_timeout_add(
      kRoomCheckMilliseconds,
      [](gpointer self) -> gboolean {
        static_cast<RtspServer*>(self)->listen();
        return G_SOURCE_REMOVE;
      },
      this);
  return G_SOURCE_REMOVE;
}

RtspServer::~RtspServer() {
  g_source_remove(listener_);
  gst_rtsp_server_client_filter(server_.get(), disconnect, nullptr);
}

void RtspServer::change(const config::ServerSettings& settings) {
  admission_.set_max_clients(settings.max_clients);
  if (std::exchange(settings_.login, settings.login) == settings.login) return;
  require_login(server_.get(), settings.login);
  gst_rtsp_server_client_filter(server_.get(), disconnect, nullptr);
}

int RtspServer::port() const {
  const Owned<GSocketAddress> address(g_socket_get_local_address(socket_.get(), nullptr));
  return g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(address.get()));
}

std::string RtspServer::mount(const std::string& name, std::shared_ptr<stream::Stream> stream) {
  GstRTSPMediaFactory* factory =
      make_rtsp_factory(std::move(stream), mounts_[name].get_token()).release();
  // The role counts only while the server has a login.
  gst_rtsp_media_factory_add_role(factory, kRole, GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
                                  G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT,
                                  G_TYPE_BOOLEAN, TRUE, nullptr);
  const std::string path = "/" + name;
  gst_rtsp_mount_points_add_factory(mount_points_.get(), path.c_str(), factory);
  g_autofree char* url = g_uri_join(G_URI_FLAGS_NONE, "rtsp", nullptr, settings_.address.c_str(),
                                    port(), path.c_str(), nullptr, nullptr);
  return url;
}

void RtspServer::unmount(const std::string& name) {
  gst_rtsp_mount_points_remove_factory(mount_points_.get(), ("/" + name).c_str());
  mounts_.at(name).request_stop();
  mounts_.erase(name);
}

void RtspServer::end_expired_sessions() {
  gst_rtsp_server_client_filter(server_.get(), disconnect_if_expired, nullptr);
  gst_rtsp_session_pool_cleanup(
      Owned<GstRTSPSessionPool>(gst_rtsp_server_get_session_pool(server_.get())).get());
}

}  // namespace cudafilters::restream::outputs

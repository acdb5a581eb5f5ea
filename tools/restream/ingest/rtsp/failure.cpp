#include "tools/restream/ingest/rtsp/failure.h"

#include <gio/gio.h>
#include <gst/rtsp/gstrtspdefs.h>

#include "gst/owned.h"

namespace cudafilters::restream::ingest::rtsp {
namespace {

using common::Failure;

// rtspsrc reports every failure to connect alike, so this connects once more to see the cause.
std::string why_unreachable(const config::SourceSettings& camera, const std::stop_token& stop) {
  const Owned<GCancellable> cancellable(g_cancellable_new());
  const std::stop_callback on_stop(stop, [&] { g_cancellable_cancel(cancellable.get()); });
  g_autoptr(GUri) uri = g_uri_parse(camera.location.c_str(), G_URI_FLAGS_PARSE_RELAXED, nullptr);
  const int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : 554;
  const Owned<GSocketConnectable> address(g_network_address_new(g_uri_get_host(uri), port));
  const Owned<GSocketClient> client(g_socket_client_new());
  g_socket_client_set_timeout(client.get(), 1);
  g_autoptr(GError) error = nullptr;
  if (Owned<GSocketConnection>(
          g_socket_client_connect(client.get(), address.get(), cancellable.get(), &error))) {
    return camera.location.starts_with("rtsps") ? "the TLS connection failed"
                                                : "the camera closed the connection";
  }
  if (error->domain == G_RESOLVER_ERROR) return "unknown host name";
  return error->code == G_IO_ERROR_CONNECTION_REFUSED ? "connection refused"
                                                      : "the camera cannot be reached";
}

guint rtsp_status(GstMessage* error) {
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(error, &details);
  guint status = 0;
  if (details != nullptr) gst_structure_get_uint(details, "rtsp-status-code", &status);
  return status;
}

}  // namespace

Failure failure_of(GstMessage* error, const config::SourceSettings& camera, bool awaits_login,
                   const std::stop_token& stop) {
  g_autoptr(GError) parsed = nullptr;
  g_autofree char* debug = nullptr;
  gst_message_parse_error(error, &parsed, &debug);
  if (g_error_matches(parsed, GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND) != FALSE)
    return Failure("the camera does not offer this transport", Failure::Kind::kTransport);
  if (parsed->domain != GST_RESOURCE_ERROR) return common::failure_of(error);
  const guint status = rtsp_status(error);
  if (parsed->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED || status == GST_RTSP_STS_UNAUTHORIZED) {
    if (camera.login.user.empty()) return Failure("the camera asks for a user and password");
    return Failure("wrong password or user", Failure::Kind::kLogin);
  }
  // Some cameras answer a wrong login with status 403, or by hanging up.
  if (awaits_login)
    return Failure("the camera refused the login. Check the password and user.",
                   Failure::Kind::kLogin);
  if (status == GST_RTSP_STS_NOT_FOUND)
    return Failure("the camera has no such stream (404). Check the URL's path.",
                   Failure::Kind::kNoSuchStream);
  // A camera that is still starting answers with a server error.
  if (status != 0) {
    return Failure("the camera answered with status " + std::to_string(status),
                   status >= GST_RTSP_STS_INTERNAL_SERVER_ERROR ? Failure::Kind::kSourceAbsent
                                                                : Failure::Kind::kOther);
  }
  if (debug != nullptr && g_str_has_suffix(debug, "(Parse error)"))
    return Failure("the camera sent bytes that are not RTSP", Failure::Kind::kSourceAbsent);
  return Failure(why_unreachable(camera, stop), Failure::Kind::kSourceAbsent);
}

}  // namespace cudafilters::restream::ingest::rtsp

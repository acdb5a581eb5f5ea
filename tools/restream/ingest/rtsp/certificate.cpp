#include "tools/restream/ingest/rtsp/certificate.h"

#include <gio/gio.h>
#include <gst/rtsp/gstrtspurl.h>

#include <atomic>
#include <string>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::ingest::rtsp {
namespace {

guint socket_event_signal() {
  // A signal is known only once its class has been made.
  static const gpointer socket_client = g_type_class_ref(G_TYPE_SOCKET_CLIENT);
  return g_signal_lookup("event", G_TYPE_FROM_CLASS(socket_client));
}

}  // namespace

struct CertificateCheck::Pin {
  explicit Pin(const config::SourceSettings& camera) : fingerprint(camera.tls_fingerprint) {
    GstRTSPUrl* url = nullptr;
    if (gst_rtsp_url_parse(camera.location.c_str(), &url) != GST_RTSP_OK) return;
    host = url->host;
    gst_rtsp_url_get_port(url, &port);
    gst_rtsp_url_free(url);
  }

  bool accepts(GTlsCertificate* certificate) {
    g_autoptr(GByteArray) der = nullptr;
    g_object_get(certificate, "certificate", &der, nullptr);
    g_autofree char* digits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, der->data, der->len);
    has_refused = fingerprint != digits;
    return !has_refused;
  }

  // The arguments are those of GSocketClient's signal `event`.
  void on_socket_event(const GValue* arguments) {
    if (g_value_get_enum(&arguments[1]) != G_SOCKET_CLIENT_TLS_HANDSHAKED) return;
    gpointer peer = g_value_get_object(&arguments[2]);
    if (!G_IS_NETWORK_ADDRESS(peer) ||
        g_network_address_get_port(G_NETWORK_ADDRESS(peer)) != port ||
        host != g_network_address_get_hostname(G_NETWORK_ADDRESS(peer))) {
      return;
    }
    GTlsConnection* connection = G_TLS_CONNECTION(g_value_get_object(&arguments[3]));
    if (!accepts(g_tls_connection_get_peer_certificate(connection)))
      g_io_stream_close(G_IO_STREAM(connection), nullptr, nullptr);
  }

  const std::string fingerprint;
  std::string host;
  guint16 port = 0;
  std::atomic<bool> has_refused = false;
};

CertificateCheck::CertificateCheck(GstElement* rtspsrc, const config::SourceSettings& camera)
    : pin_(std::make_shared<Pin>(camera)) {
  if (g_tls_backend_supports_tls(g_tls_backend_get_default()) == FALSE)
    throw common::Failure("GLib has no TLS here. Install glib-networking.");
  common::on_signal(rtspsrc, "accept-certificate",
                    [pin = pin_](GTlsConnection*, GTlsCertificate* certificate,
                                 GTlsCertificateFlags) -> gboolean {
                      return static_cast<gboolean>(pin->accepts(certificate));
                    });
  if (!pin_->fingerprint.empty()) check_trusted_certificates_too();
}

CertificateCheck::~CertificateCheck() {
  if (hook_ != 0) g_signal_remove_emission_hook(socket_event_signal(), hook_);
}

// rtspsrc asks only about a certificate that no authority vouches for, and does not show its
// connection. So this watches all of the process's handshakes for those with the camera.
void CertificateCheck::check_trusted_certificates_too() {
  using Shared = std::shared_ptr<Pin>;
  hook_ = g_signal_add_emission_hook(
      socket_event_signal(), 0,
      [](GSignalInvocationHint*, guint, const GValue* arguments, gpointer pin) -> gboolean {
        (*static_cast<Shared*>(pin))->on_socket_event(arguments);
        return TRUE;
      },
      new Shared(pin_), [](gpointer pin) { delete static_cast<Shared*>(pin); });
}

std::optional<common::Failure> CertificateCheck::refusal() const {
  if (!pin_->has_refused) return std::nullopt;
  return common::Failure(
      pin_->fingerprint.empty()
          ? "the camera's TLS certificate is not trusted here. To accept it, set tls-fingerprint."
          : "the camera's TLS certificate does not match tls-fingerprint");
}

}  // namespace cudafilters::restream::ingest::rtsp

#include "tools/restream/ingest/rtsp/certificate.h"

#include <gio/gio.h>

#include <atomic>
#include <mutex>
#include <string>

namespace cudafilters::restream::ingest::rtsp {

struct Pin {
  explicit Pin(std::string wanted) : fingerprint(std::move(wanted)) {}

  bool accepts(GTlsCertificate* certificate) {
    g_autoptr(GByteArray) der = nullptr;
    g_object_get(certificate, "certificate", &der, nullptr);
    g_autofree char* digits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, der->data, der->len);
    has_refused = fingerprint != digits;
    return !has_refused;
  }

  const std::string fingerprint;  // empty if there is none
  std::atomic<bool> has_refused = false;
};

namespace {

// rtspsrc makes all its connections on one thread, from which it first reports its progress.
thread_local std::weak_ptr<Pin> pin_of_thread;

// The arguments are those of GSocketClient's signal `event`.
gboolean check_handshake(GSignalInvocationHint* /*hint*/, guint /*count*/, const GValue* arguments,
                         gpointer /*data*/) {
  const std::shared_ptr<Pin> pin = pin_of_thread.lock();
  if (pin && !pin->fingerprint.empty() &&
      g_value_get_enum(&arguments[1]) == G_SOCKET_CLIENT_TLS_HANDSHAKED) {
    GTlsConnection* connection = G_TLS_CONNECTION(g_value_get_object(&arguments[3]));
    if (!pin->accepts(g_tls_connection_get_peer_certificate(connection)))
      g_io_stream_close(G_IO_STREAM(connection), nullptr, nullptr);
  }
  return TRUE;
}

// rtspsrc asks only about a certificate that no authority vouches for, and does not show its
// connection. So trusted certificates are checked by watching all of the process's handshakes.
void watch_handshakes() {
  static std::once_flag once;
  std::call_once(once, [] {
    const GType client = G_TYPE_FROM_CLASS(g_type_class_ref(G_TYPE_SOCKET_CLIENT));
    g_signal_add_emission_hook(g_signal_lookup("event", client), 0, check_handshake, nullptr,
                               nullptr);
  });
}

bool announces_connection(GstMessage* progress) {
  g_autofree char* code = nullptr;
  gst_message_parse_progress(progress, nullptr, &code, nullptr);
  return g_strcmp0(code, "connect") == 0;
}

}  // namespace

CertificateCheck::CertificateCheck(const common::Pipeline& pipeline, GstElement* rtspsrc,
                                   const std::string& fingerprint)
    : pin_(std::make_shared<Pin>(fingerprint)) {
  if (g_tls_backend_supports_tls(g_tls_backend_get_default()) == FALSE)
    throw common::Failure("GLib has no TLS here. Install glib-networking.");
  common::on_signal(rtspsrc, "accept-certificate",
                    [pin = pin_](GTlsConnection*, GTlsCertificate* certificate,
                                 GTlsCertificateFlags) -> gboolean {
                      return static_cast<gboolean>(pin->accepts(certificate));
                    });

  watch_handshakes();
  const Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
  gst_bus_enable_sync_message_emission(bus.get());
  common::on_signal(bus.get(), "sync-message::progress",
                    [pin = std::weak_ptr(pin_)](GstMessage* progress) {
                      if (announces_connection(progress)) pin_of_thread = pin;
                    });
}

std::optional<common::Failure> CertificateCheck::refusal() const {
  if (!pin_->has_refused) return std::nullopt;
  return common::Failure(
      pin_->fingerprint.empty()
          ? "the camera's TLS certificate is not trusted here. To accept it, set tls-fingerprint."
          : "the camera's TLS certificate does not match tls-fingerprint");
}

}  // namespace cudafilters::restream::ingest::rtsp

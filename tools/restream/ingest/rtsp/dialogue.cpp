#include "tools/restream/ingest/rtsp/dialogue.h"

#include <algorithm>
#include <cstring>

#include "tools/common/pipeline.h"

namespace cudafilters::restream::ingest::rtsp {
namespace {

// rtspsrc signals a request, sends it, and shows the extension the reply, all on one thread. The
// extension has no other way to tell which source it belongs to. A request that gets no reply stays
// here when its thread returns to the pool, so its URI tells it from that of another rtspsrc.
thread_local std::pair<std::string, Dialogue*> request_under_way;

struct ReplyReader {
  GstElement parent;
};

struct ReplyReaderClass {
  GstElementClass parent_class;
};

void init_extension(GstRTSPExtensionInterface* extension) {
  extension->after_send = [](GstRTSPExtension* self, GstRTSPMessage* request,
                             GstRTSPMessage* reply) {
    const auto [uri, dialogue] = std::exchange(request_under_way, {});
    if (dialogue != nullptr && uri == request->type_data.request.uri)
      dialogue->after_send(self, request, reply);
    return GST_RTSP_OK;
  };
}

G_DEFINE_TYPE_WITH_CODE(ReplyReader, reply_reader, GST_TYPE_ELEMENT,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_RTSP_EXTENSION, init_extension))

void reply_reader_class_init(ReplyReaderClass* klass) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "RTSP reply reader",
                                        "Network/Extension/Protocol", "Reads a camera's replies",
                                        "The gst-cudafilters authors");
}

void reply_reader_init(ReplyReader* /*self*/) {}

// All the values of a header, joined by commas.
std::string header_of(const GstRTSPMessage* message, GstRTSPHeaderField field) {
  std::string all;
  char* value = nullptr;
  for (int i = 0; gst_rtsp_message_get_header(message, field, &value, i) == GST_RTSP_OK; i++)
    all.append(i > 0 ? "," : "").append(value);
  return all;
}

void set_header(GstRTSPMessage* message, GstRTSPHeaderField field, const std::string& value) {
  gst_rtsp_message_remove_header(message, field, -1);
  if (!value.empty()) gst_rtsp_message_add_header(message, field, value.c_str());
}

std::vector<Challenge> challenges_in(GstRTSPMessage* reply) {
  GstRTSPAuthCredential** offers =
      gst_rtsp_message_parse_auth_credentials(reply, GST_RTSP_HDR_WWW_AUTHENTICATE);
  std::vector<Challenge> challenges;
  for (auto** offer = offers; offer != nullptr && *offer != nullptr; offer++) {
    Challenge& challenge = challenges.emplace_back();
    challenge.is_digest = (*offer)->scheme == GST_RTSP_AUTH_DIGEST;
    for (auto** item = (*offer)->params; item != nullptr && *item != nullptr; item++)
      challenge.parameters[common::lower_case((*item)->name)] = (*item)->value;
  }
  gst_rtsp_auth_credentials_free(offers);
  return challenges;
}

}  // namespace

void register_extension() {
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr const char* kName = "cudafiltersreplyreader";
    gst_element_register(nullptr, kName, GST_RANK_MARGINAL, reply_reader_get_type());
    // rtspsrc keeps its list of extensions until the process ends.
    const Owned<GstElementFactory> factory(gst_element_factory_find(kName));
    GST_OBJECT_FLAG_SET(factory.get(), GST_OBJECT_FLAG_MAY_BE_LEAKED);
  });
}

Dialogue::Dialogue(GstElement* source, const config::Login& login)
    : source_(source), authenticator_(login) {
  // rtspsrc repeats a refused request only if it has a login itself.
  if (!login.user.empty())
    g_object_set(source, "user-id", login.user.c_str(), "user-pw", login.password.c_str(), nullptr);
  common::on_signal(source, "before-send", [this](GstRTSPMessage* request) -> gboolean {
    before_send(request);
    return TRUE;
  });
}

void Dialogue::before_send(GstRTSPMessage* request) {
  const auto& [method, uri, version] = request->type_data.request;
  request_under_way = {uri, this};
  g_autofree char* client_nonce = g_uuid_string_random();
  const std::lock_guard lock(lock_);
  set_header(request, GST_RTSP_HDR_AUTHORIZATION,
             authenticator_.authorization(gst_rtsp_method_as_text(method), uri, client_nonce));
}

void Dialogue::after_send(GstRTSPExtension* extension, GstRTSPMessage* request,
                          GstRTSPMessage* reply) {
  // rtspsrc's own keep-alives would go without our login.
  g_object_set(source_, "do-rtsp-keep-alive", FALSE, nullptr);
  const std::lock_guard lock(lock_);
  extension_.reset(GST_RTSP_EXTENSION(gst_object_ref(extension)));
  const GstRTSPStatusCode status = reply->type_data.response.code;
  if (status == GST_RTSP_STS_UNAUTHORIZED) return take_refusal(reply);
  if (status != GST_RTSP_STS_FORBIDDEN) authenticator_.take_acceptance();
  if (status == GST_RTSP_STS_OK) take_success(request, reply);
}

bool Dialogue::awaits_acceptance_of_login() const {
  const std::lock_guard lock(lock_);
  return authenticator_.awaits_acceptance();
}

// This replaces the camera's challenge, to steer gst_rtspsrc_setup_auth(). With none, rtspsrc
// reports the refusal. With one that has no nonce, it sends the request again, and leaves the
// Authorization header to us.
void Dialogue::take_refusal(GstRTSPMessage* reply) {
  const bool tries_again = authenticator_.take_refusal(challenges_in(reply));
  set_header(reply, GST_RTSP_HDR_WWW_AUTHENTICATE, tries_again ? "Digest realm=\"\"" : "");
}

void Dialogue::take_success(GstRTSPMessage* request, GstRTSPMessage* reply) {
  if (header_of(reply, GST_RTSP_HDR_PUBLIC).find("GET_PARAMETER") != std::string::npos)
    keep_alive_method_ = GST_RTSP_GET_PARAMETER;
  const std::string session = header_of(reply, GST_RTSP_HDR_SESSION);
  if (const size_t at = session.find("timeout="); at != std::string::npos) {
    const guint64 seconds = g_ascii_strtoull(&session[at + std::strlen("timeout=")], nullptr, 10);
    if (seconds > 0 && seconds < 60) keep_alive_interval_ = seconds * GST_SECOND / 3;
  }

  const auto& [method, uri, version] = request->type_data.request;
  if (method == GST_RTSP_SETUP) {
    // Some cameras agree to the channels or the whole transport by leaving them out.
    const std::string asked = header_of(request, GST_RTSP_HDR_TRANSPORT);
    const std::string given = header_of(reply, GST_RTSP_HDR_TRANSPORT);
    const bool lacks_channels =
        given.find("/TCP") != std::string::npos && given.find("interleaved=") == std::string::npos;
    if (given.empty() || lacks_channels) set_header(reply, GST_RTSP_HDR_TRANSPORT, asked);
  } else if (method == GST_RTSP_PLAY) {
    // The jitter buffer would discard packets that come before the number stated here.
    set_header(reply, GST_RTSP_HDR_RTP_INFO, "");
    session_url_ = uri;
    next_keep_alive_ = common::now() + keep_alive_interval_;
    is_playing_ = true;
  }
}

void Dialogue::keep_alive() {
  std::unique_lock lock(lock_);
  const GstClockTime now = common::now();
  if (now < next_keep_alive_) return;
  next_keep_alive_ = now + keep_alive_interval_;
  GstRTSPMessage request{};
  gst_rtsp_message_init_request(&request, keep_alive_method_, session_url_.c_str());
  const Owned<GstRTSPExtension> extension(GST_RTSP_EXTENSION(gst_object_ref(extension_.get())));
  lock.unlock();
  // With a null response this returns at once, and rtspsrc ignores the reply when it comes.
  gst_rtsp_extension_send(extension.get(), &request, nullptr);
  request_under_way = {};
  gst_rtsp_message_unset(&request);
}

}  // namespace cudafilters::restream::ingest::rtsp

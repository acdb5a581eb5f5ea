#include "tools/restream/ingest/source.h"

#include <mutex>

namespace cudafilters::restream::ingest {

namespace {

using common::Failure;

// Each handler is taken out when a stream gets it. One source can have several parsers.
struct UnusedHandlers {
  std::mutex lock;
  PadHandlers handlers;

  PadHandlers::Handler take(bool is_video) {
    const std::lock_guard guard(lock);
    return std::exchange(is_video ? handlers.video : handlers.audio, nullptr);
  }
};

std::shared_ptr<UnusedHandlers> share(PadHandlers handlers) {
  auto unused = std::make_shared<UnusedHandlers>();
  unused->handlers = std::move(handlers);
  return unused;
}

GstElement* add_parser(const common::Pipeline& pipeline,
                       const std::shared_ptr<UnusedHandlers>& unused) {
  GstElement* parser = pipeline.add("parsebin");
  common::on_signal(parser, "pad-added", [&pipeline, unused](GstPad* pad) {
    const Owned<GstCaps> possible(gst_pad_query_caps(pad, nullptr));
    if (gst_caps_get_size(possible.get()) == 0) return;
    const std::string type = common::media_type(possible.get());
    if (type == "application/x-rtp") {
      pipeline.guarded([] { throw Failure("unknown audio codec", Failure::Kind::kAudio); });
    }
    const bool is_video = type.starts_with("video/") || type.starts_with("image/");
    if (!is_video && !type.starts_with("audio/")) return;
    const auto handler = unused->take(is_video);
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

class FileSource final : public Source {
 public:
  FileSource(const common::Pipeline& pipeline, const std::string& path, PadHandlers handlers)
      : source_(pipeline.add("filesrc")) {
    g_object_set(source_, "location", path.c_str(), nullptr);
    common::link({source_, add_parser(pipeline, share(std::move(handlers)))});
  }

  [[nodiscard]] GstElement* element() const override { return source_; }
  [[nodiscard]] Failure explain(GstMessage* error, const std::stop_token& /*stop*/) const override {
    return common::failure_of(error);
  }

 private:
  GstElement* source_;
};

class UriSource final : public Source {
 public:
  UriSource(const common::Pipeline& pipeline, const config::SourceSettings& settings,
            PadHandlers handlers)
      : source_(pipeline.add("urisourcebin")),
        is_device_(settings.location.starts_with("v4l2:")),
        has_login_(!settings.login.user.empty()) {
    g_object_set(source_, "uri", settings.location.c_str(), nullptr);
    common::on_signal(source_, "source-setup", [&settings](GstElement* inner) {
      // The camera's thread does the retrying.
      common::set_properties(inner, {{"retries", "0"}, {"auto-reconnect", "false"}});
      if (settings.login.user.empty()) return;
      for (const auto& [name, value] : {std::pair{"user-id", &settings.login.user},
                                        {"username", &settings.login.user},
                                        {"user-pw", &settings.login.password},
                                        {"password", &settings.login.password}}) {
        if (common::has_property(inner, name)) g_object_set(inner, name, value->c_str(), nullptr);
      }
    });
    common::on_signal(
        source_, "pad-added", [&pipeline, unused = share(std::move(handlers))](GstPad* pad) {
          pipeline.guarded([&] { common::attach_chain(pad, {add_parser(pipeline, unused)}); });
        });
  }

  [[nodiscard]] GstElement* element() const override { return source_; }

  // The elements' own messages can quote the URI, which may hold a secret unless it is a device's.
  [[nodiscard]] Failure explain(GstMessage* error, const std::stop_token& /*stop*/) const override {
    g_autoptr(GError) parsed = nullptr;
    gst_message_parse_error(error, &parsed, nullptr);
    if (Failure failure = common::failure_of(error);
        is_device_ || failure.kind == Failure::Kind::kAnyCodec)
      return failure;
    if (parsed->domain == GST_CORE_ERROR && parsed->code == GST_CORE_ERROR_MISSING_PLUGIN)
      return Failure(
          "GStreamer has no plugin for this kind of URI. Install its good and bad plugins.");
    if (parsed->domain == GST_RESOURCE_ERROR && parsed->code == GST_RESOURCE_ERROR_NOT_AUTHORIZED)
      return Failure(has_login_ ? "wrong password or user"
                                : "the source refuses access. It may need a user and password.",
                     Failure::Kind::kLogin);
    if (parsed->domain == GST_RESOURCE_ERROR && parsed->code == GST_RESOURCE_ERROR_NOT_FOUND)
      return Failure("the source was not found. Check its URI.", Failure::Kind::kNoSuchStream);
    return Failure("the source cannot be reached or read", Failure::Kind::kSourceAbsent);
  }

 private:
  GstElement* source_;
  bool is_device_;
  bool has_login_;
};

}  // namespace

GstElement* add_parser(const common::Pipeline& pipeline, PadHandlers handlers) {
  return add_parser(pipeline, share(std::move(handlers)));
}

std::unique_ptr<Source> add_plain_source(const common::Pipeline& pipeline,
                                         const config::SourceSettings& settings,
                                         PadHandlers handlers) {
  if (settings.kind == config::SourceKind::kUri)
    return std::make_unique<UriSource>(pipeline, settings, std::move(handlers));
  return std::make_unique<FileSource>(pipeline, settings.location, std::move(handlers));
}

}  // namespace cudafilters::restream::ingest

#include "tools/restream/reload/loader.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>

#include "tools/common/filter_checks.h"
#include "tools/common/log.h"
#include "tools/restream/config/key_file.h"

namespace cudafilters::restream::reload {
namespace {

using common::ConfigError;

void check_file(const config::CameraSettings& camera) {
  const auto& [path, origin] = std::tie(camera.source.location, camera.source.origin.text);
  if (camera.source.kind != config::SourceKind::kFile) return;
  if (access(path.c_str(), R_OK) != 0) {
    throw ConfigError(
        origin, std::string("this source is no URL, and no file to be read: ") + g_strerror(errno));
  }
  if (g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR) == FALSE)
    throw ConfigError(origin, "the source of " + camera.name + " is not a plain file");
}

void check_scheme(const config::CameraSettings& camera) {
  if (camera.source.kind != config::SourceKind::kUri) return;
  const char* scheme = g_uri_peek_scheme(camera.source.location.c_str());
  if (gst_uri_protocol_is_supported(GST_URI_SRC, scheme) != FALSE) return;
  throw ConfigError(
      camera.source.origin.text,
      "GStreamer cannot open " + common::quoted(scheme) +
          " URLs. Use rtsp, rtsps, rtmp, srt, http or v4l2, or install the plugin for it.");
}

// The whole reload is refused, because a login may have been removed along with a wide address.
void check_sockets(const config::ServerSettings& running, const config::ServerSettings& wanted) {
  if (running.address == wanted.address && running.port == wanted.port &&
      running.http_port == wanted.http_port)
    return;
  throw ConfigError("[server]", "address, port and http-port change only with a restart");
}

bool loses_mask(const common::FilterSettings& running, const common::FilterSettings& wanted) {
  return (running.masks_detections() && !wanted.masks_detections()) ||
         (running.property(common::kRegions) != nullptr &&
          wanted.property(common::kRegions) == nullptr);
}

}  // namespace

Loader::Draft Loader::read() {
  files_.forget();
  const std::string text = flags_.key_file ? files_.read(*flags_.key_file, "--config") : "";
  const std::string name = flags_.key_file.value_or("");
  // Some editors end no file with a line break, and others do not end an added line with one.
  if (running_.text.ends_with('\n') && !text.ends_with('\n') && !text.starts_with(running_.text)) {
    throw ConfigError(name,
                      "it seems half written, since it does not end with a line break. If "
                      "it is whole, add one.");
  }
  config::Entries from_file = config::parse_key_file(text, name);
  config::Entries from_flags = flags_.entries;
  for (config::Entries* entries : {&from_file, &from_flags})
    config::read_password_files(*entries, std::bind_front(&Files::read, &files_));
  return {config::make_config(from_file, from_flags), text};
}

void Loader::check(const config::Config& config) const {
  if (!running_.config.cameras.empty()) check_sockets(running_.config.server, config.server);
  gst_init(nullptr, nullptr);
  for (const auto& [key, setting] : config.skipped_defaults) common::check_property(setting);
  // Each check plays a frame, so filters that are known to be good are skipped.
  std::vector<const common::FilterSettings*> good;
  good.reserve(running_.config.cameras.size() + config.cameras.size());
  for (const auto& camera : running_.config.cameras) good.push_back(&camera.filters);
  for (const auto& camera : config.cameras) {
    // A file that has gone from under a running camera must not block changes to the others.
    const config::CameraSettings* running = running_camera(camera.name);
    if (running == nullptr || running->source.location != camera.source.location)
      check_file(camera);
    check_scheme(camera);
    if (std::ranges::any_of(good, [&](const auto* known) { return *known == camera.filters; }))
      continue;
    common::check_filters(camera.filters, camera.name);
    good.push_back(&camera.filters);
  }
}

Plan Loader::accept(Draft draft) {
  check(draft.config);
  const auto needs_gpu = [&](const config::CameraSettings& camera) {
    const config::CameraSettings* running = running_camera(camera.name);
    return running == nullptr || running->filters.gpu != camera.filters.gpu;
  };
  std::vector<common::GpuChoice> choices;
  for (const auto& camera : draft.config.cameras) {
    if (needs_gpu(camera)) choices.push_back(camera.filters.gpu);
  }
  std::vector<common::GpuLease> leases = gpus_.assign(choices);

  Plan plan{draft.config.server, {}};
  auto lease = leases.begin();
  for (const auto& camera : draft.config.cameras) {
    plan.cameras.push_back({camera, {}});
    if (needs_gpu(camera)) plan.cameras.back().gpu = std::move(*lease++);
  }
  log_notices(draft.config);
  running_ = std::move(draft);
  return plan;
}

void Loader::log_notices(const config::Config& config) const {
  for (const auto& notice : config.notices) {
    if (std::ranges::count(running_.config.notices, notice) == 0)
      common::log(notice.first, notice.second);
  }
  for (const auto& camera : config.cameras) {
    const config::CameraSettings* running = running_camera(camera.name);
    if (running != nullptr && loses_mask(running->filters, camera.filters))
      common::log(camera.name, "the new settings take a mask off");
  }
}

bool Loader::is_harmful_if_partial(const Draft& draft) const {
  size_t cameras_kept = 0;
  for (const auto& camera : draft.config.cameras) {
    const config::CameraSettings* running = running_camera(camera.name);
    if (running != nullptr ? loses_mask(running->filters, camera.filters)
                           : !camera.filters.has_mask())
      return true;
    if (running != nullptr) cameras_kept++;
  }
  return cameras_kept < running_.config.cameras.size() ||
         (!running_.config.server.login.user.empty() && draft.config.server.login.user.empty());
}

const config::CameraSettings* Loader::running_camera(const std::string& name) const {
  const auto& cameras = running_.config.cameras;
  const auto found = std::ranges::find(cameras, name, &config::CameraSettings::name);
  return found != cameras.end() ? &*found : nullptr;
}

}  // namespace cudafilters::restream::reload

#include "tools/restream/http/metrics.h"

#include <array>

#include "tools/common/version.h"

namespace cudafilters::restream::http {
namespace {

using ingest::CameraStats;
// A camera that has no value is left out of the metric.
using Value = std::optional<double>;

struct CameraMetric {
  const char* name;
  const char* help;
  Value (*read)(const CameraStats&);
};

constexpr CameraMetric kCameraMetrics[] = {
    {"camera_up", "Whether the camera is sending video.",
     [](const CameraStats& camera) -> Value { return camera.has_signal; }},
    {"frames_total", "Frames that have been filtered.",
     [](const CameraStats& camera) -> Value { return camera.frames; }},
    {"dropped_frames_total", "Frames that were dropped because the machine was too slow.",
     [](const CameraStats& camera) -> Value { return camera.drops; }},
    {"reconnections_total", "Attempts to connect that have followed a failure.",
     [](const CameraStats& camera) -> Value { return camera.reconnections; }},
    {"filter_seconds_total", "Time that frames have spent in the filters.",
     [](const CameraStats& camera) -> Value {
       return static_cast<double>(camera.filter_time) / GST_SECOND;
     }},
    {"noise_sigma", "Standard deviation of the camera's noise, in 8-bit levels.",
     [](const CameraStats& camera) -> Value { return camera.noise; }},
    {"clients", "Readers of the stream and the substream, a publisher included.",
     [](const CameraStats& camera) -> Value { return camera.readers; }},
    {"publish_up", "Whether the stream is reaching the server that it is published to.",
     [](const CameraStats& camera) {
       return camera.publishing ? Value(camera.publishing->is_up) : std::nullopt;
     }}};

std::string heading(const std::string& name, const char* help) {
  const char* type = name.ends_with("_total") ? "counter" : "gauge";
  return "# HELP cudafilters_" + name + " " + help + "\n# TYPE cudafilters_" + name + " " + type +
         "\n";
}

std::string series(const std::string& name, const std::string& labels, double value) {
  std::array<char, G_ASCII_DTOSTR_BUF_SIZE> number{};
  g_ascii_formatd(number.data(), number.size(), "%.15g", value);
  return "cudafilters_" + name + labels + " " + number.data() + "\n";
}

}  // namespace

Reply metrics(const ingest::ServiceStats& stats) {
  std::string text = heading("build_info", "The restreamer's version, as a label.");
  text += series("build_info", "{version=\"" PROJECT_VERSION "\"}", 1);
  text += heading("last_reload_successful", "Whether the settings in use are those of the file.");
  text += series("last_reload_successful", "", stats.reload_error.empty() ? 1 : 0);
  for (const auto& [name, help, read] : kCameraMetrics) {
    text += heading(name, help);
    for (const CameraStats& camera : stats.cameras) {
      // A camera's name has no character that a label would have to escape.
      if (const Value value = read(camera))
        text += series(name, "{camera=\"" + camera.name + "\"}", *value);
    }
  }
  return {SOUP_STATUS_OK, text, "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace cudafilters::restream::http

#include "tools/restream/http/api.h"

#include <json-glib/json-glib.h>

#include <cmath>

#include "tools/common/version.h"

namespace cudafilters::restream::http {
namespace {

// Empty text becomes null. A message can quote a camera or a file, so it may not be UTF-8.
void set_text(JsonObject* object, const char* member, const std::string& text) {
  g_autofree char* valid = text.empty() ? nullptr : g_utf8_make_valid(text.c_str(), -1);
  json_object_set_string_member(object, member, valid);
}

void set_seconds(JsonObject* object, const char* member, GstClockTime time) {
  json_object_set_double_member(object, member, static_cast<double>(time) / GST_SECOND);
}

JsonObject* to_json(const ingest::CameraStats::Publishing& publishing) {
  JsonObject* object = json_object_new();
  json_object_set_boolean_member(object, "up", publishing.is_up);
  set_text(object, "cause", publishing.is_up ? "" : publishing.cause);
  return object;
}

JsonObject* to_json(const ingest::CameraStats& camera) {
  JsonObject* object = json_object_new();
  set_text(object, "name", camera.name);
  json_object_set_boolean_member(object, "up", camera.has_signal);
  set_text(object, "cause", camera.has_signal ? "" : camera.cause);
  set_seconds(object, "time", camera.time);
  json_object_set_int_member(object, "frames", static_cast<gint64>(camera.frames));
  json_object_set_int_member(object, "dropped_frames", static_cast<gint64>(camera.drops));
  json_object_set_int_member(object, "reconnections", static_cast<gint64>(camera.reconnections));
  set_seconds(object, "filter_seconds", camera.filter_time);
  json_object_set_double_member(object, "noise", std::isfinite(camera.noise) ? camera.noise : 0);
  json_object_set_int_member(object, "clients", camera.readers);
  json_object_set_int_member(object, "width", camera.width);
  json_object_set_int_member(object, "height", camera.height);
  set_text(object, "description", camera.description);
  set_text(object, "codec", camera.codec);
  set_text(object, "substream", camera.substream);
  set_text(object, "regions", camera.regions);
  set_text(object, "regions_size", camera.regions_size);
  json_object_set_boolean_member(object, "hide_people", camera.hides_people);
  json_object_set_object_member(object, "publish",
                                camera.publishing ? to_json(*camera.publishing) : nullptr);
  return object;
}

Reply json_reply(JsonNode* root) {
  g_autofree char* text = json_to_string(root, FALSE);
  return {SOUP_STATUS_OK, std::string(text) + "\n", "application/json"};
}

}  // namespace

Reply cameras_json(const ingest::ServiceStats& stats) {
  g_autoptr(JsonArray) list = json_array_new();
  for (const auto& camera : stats.cameras) json_array_add_object_element(list, to_json(camera));
  g_autoptr(JsonNode) root = json_node_init_array(json_node_alloc(), list);
  return json_reply(root);
}

Reply server_json(const ingest::ServiceStats& stats) {
  g_autoptr(JsonObject) object = json_object_new();
  set_text(object, "version", PROJECT_VERSION);
  json_object_set_int_member(object, "rtsp_port", stats.rtsp_port);
  set_text(object, "reload_error", stats.reload_error);
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
  return json_reply(root);
}

}  // namespace cudafilters::restream::http

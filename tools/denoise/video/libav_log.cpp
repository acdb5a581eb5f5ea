#include "tools/denoise/video/libav_log.h"

#include <gst/gst.h>

#include <mutex>
#include <string_view>

#include "tools/denoise/video/libav.h"

namespace cudafilters::denoise::video {
namespace {

GST_DEBUG_CATEGORY_STATIC(libav_category);

// Decoders also log errors about healthy streams, such as those that start with an open GOP. These
// messages mean that pixels were made up.
bool tells_of_concealment(std::string_view message) {
  return message.starts_with("concealing") || message.starts_with("Concealing") ||
         message.starts_with("slice CRC mismatch") || message.starts_with("error y=");
}

void* damage_flag_for(void* source, int level, const char* message) {
  if (source == nullptr) return nullptr;
  const AVClass* type = *static_cast<const AVClass**>(source);
  if (type == avcodec_get_class() && tells_of_concealment(message))
    return static_cast<AVCodecContext*>(source)->opaque;
  if (type == avformat_get_class() && level <= AV_LOG_ERROR)
    return static_cast<AVFormatContext*>(source)->opaque;
  return nullptr;
}

void on_libav_message(void* source, int level, const char* message, va_list arguments) {
  if (level > AV_LOG_INFO) return;
  if (void* flag = damage_flag_for(source, level, message)) *static_cast<DamageFlag*>(flag) = true;
  if (gst_debug_category_get_threshold(libav_category) < GST_LEVEL_INFO) return;
  g_autofree char* text = g_strdup_vprintf(message, arguments);
  // A URL may hold a password.
  if (std::string_view(text).find("://") == std::string_view::npos)
    GST_CAT_INFO(libav_category, "%s", g_strchomp(text));
}

}  // namespace

void capture_libav_log() {
  static std::once_flag once;
  std::call_once(once, [] {
    GST_DEBUG_CATEGORY_INIT(libav_category, "libav", 0, "FFmpeg's libraries");
    av_log_set_callback(on_libav_message);
  });
}

}  // namespace cudafilters::denoise::video

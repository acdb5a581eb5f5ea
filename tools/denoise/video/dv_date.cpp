#include "tools/denoise/video/dv_date.h"

#include <glib.h>

namespace cudafilters::denoise::video {
namespace {

// Blocks 3 to 5 of a frame hold its auxiliary data, as packs that each start with their type.
const uint8_t* find_dv_pack(std::span<const uint8_t> frame, uint8_t type) {
  constexpr size_t kBlockBytes = 80;
  constexpr size_t kHeaderBytes = 3;
  constexpr size_t kPackBytes = 5;
  for (size_t block = 3; block <= 5 && frame.size() >= 6 * kBlockBytes; block++) {
    for (size_t at = kHeaderBytes; at + kPackBytes <= kBlockBytes; at += kPackBytes) {
      if (frame[block * kBlockBytes + at] == type) return &frame[block * kBlockBytes + at];
    }
  }
  return nullptr;
}

int from_bcd(int digits) { return 10 * (digits >> 4) + (digits & 15); }

}  // namespace

std::string dv_recording_date(std::span<const uint8_t> frame) {
  const uint8_t* date = find_dv_pack(frame, 0x62);
  const uint8_t* time = find_dv_pack(frame, 0x63);
  // libavformat writes the year 70 where it has no date. No DV camera is that old.
  if (date == nullptr || time == nullptr || date[4] == 0x70) return {};
  const int year = from_bcd(date[4]);
  g_autoptr(GDateTime) moment = g_date_time_new_utc(
      year + (year < 70 ? 2000 : 1900), from_bcd(date[3] & 0x1f), from_bcd(date[2] & 0x3f),
      from_bcd(time[4] & 0x3f), from_bcd(time[3] & 0x7f), from_bcd(time[2] & 0x7f));
  g_autofree char* text = moment != nullptr ? g_date_time_format_iso8601(moment) : nullptr;
  return text != nullptr ? text : "";
}

}  // namespace cudafilters::denoise::video

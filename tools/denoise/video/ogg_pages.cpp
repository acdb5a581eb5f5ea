#include "tools/denoise/video/ogg_pages.h"

#include <ogg/ogg.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace cudafilters::denoise::video {

bool ends_within_ogg_page(AVIOContext& file) {
  // No page is longer than 64 KiB, so the search finds a whole one before it reaches the last.
  constexpr int64_t kTailBytes = 3 << 16;
  const auto size = static_cast<int>(std::clamp<int64_t>(avio_size(&file), 0, kTailBytes));
  if (size == 0) return false;
  ogg_sync_state search;
  ogg_sync_init(&search);
  const std::unique_ptr<ogg_sync_state, decltype(&ogg_sync_clear)> owner(&search, ogg_sync_clear);
  char* tail = allocated(ogg_sync_buffer(&search, size));
  if (avio_seek(&file, avio_size(&file) - size, SEEK_SET) < 0 ||
      avio_read(&file, reinterpret_cast<uint8_t*>(tail), size) != size)
    return false;
  ogg_sync_wrote(&search, size);

  std::string_view rest(tail, size);
  ogg_page page;
  // The result is the length of a page, or minus the number of bytes that start none.
  while (const auto bytes = ogg_sync_pageseek(&search, &page)) rest.remove_prefix(std::abs(bytes));
  constexpr std::string_view kCapturePattern = "OggS";
  return !rest.empty() && kCapturePattern.starts_with(rest.substr(0, kCapturePattern.size()));
}

}  // namespace cudafilters::denoise::video

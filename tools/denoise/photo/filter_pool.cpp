#include "tools/denoise/photo/filter_pool.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cudafilters::denoise::photo {
namespace {

// On a GPU, one picture can then be filtered while one is uploaded and one is downloaded.
constexpr size_t kMostFilters = 3;
// Three 4:2:0 photographs of 12 megapixels. At the 45 bytes a sample that NV12 video takes, that
// is 2.5 GB, which fits a card of 4 GB. A larger photograph is filtered alone.
constexpr size_t kMostSamples = 56'000'000;
constexpr GstClockTime kStaleTime = GST_SECOND;

size_t samples_of(const GstVideoInfo& info) {
  size_t samples = 0;
  for (guint i = 0; i < std::min(info.finfo->n_components, 3U); i++)
    samples += static_cast<size_t>(GST_VIDEO_INFO_COMP_WIDTH(&info, i)) *
               GST_VIDEO_INFO_COMP_HEIGHT(&info, i);
  return samples;
}

void copy_frame(GstBuffer* buffer, const Image& image) {
  GstVideoFrame frame;
  if (gst_video_frame_map(&frame, &image.info(), buffer, GST_MAP_READ) == FALSE)
    throw common::Failure("the filtered picture cannot be read");
  // Elements with nothing to do pass the image itself through.
  const int planes = frame.data[0] == image.frame() ? 0 : image.is_planar() ? 3 : 1;
  for (int plane = 0; plane < planes; plane++) {
    const size_t size = static_cast<size_t>(GST_VIDEO_FRAME_COMP_WIDTH(&frame, plane)) *
                        GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, plane);
    const auto* from = static_cast<const uint8_t*>(frame.data[plane]);
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(&frame, plane); y++) {
      std::memcpy(image.row(y, plane), from, size);
      from += frame.info.stride[plane];
    }
  }
  gst_video_frame_unmap(&frame);
}

}  // namespace

void FilterPool::filter(const Image& image, const Task& task) {
  Slots::iterator slot;
  {
    std::unique_lock lock(lock_);
    const auto has_slot = [&] {
      slot = try_to_take(image.info(), task);
      return slot != slots_.end();
    };
    if (!changed_.wait(lock, task.stop, has_slot)) throw Interrupted();
  }
  Owned<GstBuffer> result;
  try {
    if (!slot->filter) slot->filter.emplace(image.info(), task);
    result = slot->filter->filter(image, task);
  } catch (...) {
    give_back(slot, false);
    throw;
  }
  give_back(slot, !slot->filter->has_warned());
  copy_frame(result.get(), image);
}

FilterPool::Slots::iterator FilterPool::try_to_take(const GstVideoInfo& info, const Task& task) {
  // On the CPU, one filter already uses every core.
  if (task.gpu == nullptr && std::ranges::any_of(slots_, &Slot::is_busy)) return slots_.end();
  bool has_busy_match = false;
  for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
    if (gst_video_info_is_equal(&slot->info, &info) == FALSE) continue;
    if (!std::exchange(slot->is_busy, true)) return slot;
    has_busy_match = true;
  }
  // Waiting for a match is quicker than replacing a filter that will soon be wanted again.
  const GstClockTime now = common::now();
  const auto may_go = [&](const Slot& slot) {
    return !slot.is_busy && (!has_busy_match || now > slot.last_used + kStaleTime);
  };
  const auto has_room = [&](bool after_eviction) {
    size_t count = 1;
    size_t samples = samples_of(info);
    for (const Slot& slot : slots_) {
      if (after_eviction && may_go(slot)) continue;
      count++;
      samples += samples_of(slot.info);
    }
    return count == 1 || (count <= kMostFilters && samples <= kMostSamples);
  };
  if (!has_room(true)) return slots_.end();
  while (!has_room(false)) slots_.erase(std::ranges::find_if(slots_, may_go));
  return slots_.emplace(slots_.end(), info);
}

void FilterPool::give_back(Slots::iterator slot, bool is_reusable) {
  const std::lock_guard lock(lock_);
  if (is_reusable) {
    slot->is_busy = false;
    slot->last_used = common::now();
    slots_.splice(slots_.end(), slots_, slot);
  } else {
    slots_.erase(slot);
  }
  changed_.notify_all();
}

}  // namespace cudafilters::denoise::photo

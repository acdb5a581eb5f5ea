#include "gst/memory/frame.h"

#include <algorithm>
#include <string>
#include <vector>

namespace cudafilters {
namespace {

std::string describe(GstVideoFormat format, gint64 width, gint64 height) {
  const char* name = gst_video_format_to_string(format);
  return std::to_string(width) + "x" + std::to_string(height) + " " +
         (name != nullptr ? name : "video");
}

[[noreturn]] void throw_bad_buffer(const std::string& what, const GstVideoInfo& info) {
  throw BadBuffer("A buffer " + what + ", but its caps promise " +
                  describe(GST_VIDEO_INFO_FORMAT(&info), info.width, info.height) +
                  ". Correct the caps upstream, or add rawvideoparse after a source of raw bytes.");
}

void check_meta(GstBuffer* buffer, const GstVideoInfo& info) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (meta == nullptr) return;
  const GstVideoCropMeta* crop = crop_to_apply(buffer, info);
  if (meta->format != GST_VIDEO_INFO_FORMAT(&info) || meta->n_planes != info.finfo->n_planes ||
      meta->width < gint64{info.width} + (crop != nullptr ? crop->x : 0) ||
      meta->height < gint64{info.height} + (crop != nullptr ? crop->y : 0)) {
    throw_bad_buffer("is described as " + describe(meta->format, meta->width, meta->height) +
                         (crop != nullptr ? " before cropping" : ""),
                     info);
  }
}

bool holds_planes(const GstVideoFrame& mapping, const GstVideoInfo& info,
                  const PlaneAddresses& planes) {
  for (guint i = 0; i < info.finfo->n_planes; i++) {
    const GstMapInfo& map = mapping.map[mapping.meta != nullptr ? i : 0];
    const ptrdiff_t first_row = planes.data[i] - map.data;
    const ptrdiff_t last_row = first_row + (plane_rows(info, i) - 1) * planes.stride[i];
    const int row_bytes = plane_row_bytes(info, i);
    if (std::abs(planes.stride[i]) < row_bytes || std::min(first_row, last_row) < 0 ||
        std::max(first_row, last_row) + row_bytes > static_cast<ptrdiff_t>(map.size)) {
      return false;
    }
  }
  return true;
}

}  // namespace

const GstVideoCropMeta* crop_to_apply(GstBuffer* buffer, const GstVideoInfo& info) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  const bool applies = crop != nullptr && gst_buffer_get_video_meta(buffer) != nullptr &&
                       crop->width == static_cast<guint>(info.width) &&
                       crop->height == static_cast<guint>(info.height);
  return applies ? crop : nullptr;
}

bool has_default_layout(GstBuffer* buffer, const GstVideoInfo& info) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  const guint planes = info.finfo->n_planes;
  return meta == nullptr || (std::equal(info.offset, info.offset + planes, meta->offset) &&
                             std::equal(info.stride, info.stride + planes, meta->stride));
}

void fill_spare_chroma_row(const GstVideoInfo& info, const Frame& frame) {
  for (guint i = 1; i < info.finfo->n_planes; i++) {
    const ptrdiff_t rows = plane_rows(info, i);
    const gsize end = i + 1 < info.finfo->n_planes ? info.offset[i + 1] : info.size;
    if (info.offset[i] + (rows + 1) * info.stride[i] > end) continue;
    uint8_t* spare = frame.planes.data[i] + rows * info.stride[i];
    std::copy_n(spare - std::min<ptrdiff_t>(rows, 2) * info.stride[i], plane_row_bytes(info, i),
                spare);
  }
}

MappedFrame::MappedFrame(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags access,
                         const Device* device) {
  check_meta(buffer, info);
  GstVideoInfo layout = info;
  int flags = access | static_cast<int>(GST_VIDEO_FRAME_MAP_FLAG_NO_REF);
  if (std::optional<CudaBuffer> cuda = device != nullptr ? device->inspect(buffer) : std::nullopt) {
    std::copy_n(cuda->layout.offset, GST_VIDEO_MAX_PLANES, layout.offset);
    std::copy_n(cuda->layout.stride, GST_VIDEO_MAX_PLANES, layout.stride);
    flags |= cuda->map_flag;
    place = cuda->is_foreign ? Place::kOtherContext : Place::kDevice;
    stream = std::move(cuda->stream);
  }

  const bool mapped =
      gst_video_frame_map(&mapping_, &layout, buffer, static_cast<GstMapFlags>(flags)) != FALSE;
  if (mapped) {
    for (guint i = 0; i < info.finfo->n_planes; i++) {
      planes.data[i] = static_cast<uint8_t*>(mapping_.data[i]);
      planes.stride[i] = mapping_.info.stride[i];
    }
    if (const GstVideoCropMeta* crop = crop_to_apply(buffer, info)) {
      crop_planes(info, static_cast<int>(crop->x), static_cast<int>(crop->y), planes);
    }
  }
  if (!mapped || !holds_planes(mapping_, info, planes)) {
    throw_bad_buffer("of " + std::to_string(gst_buffer_get_size(buffer)) +
                         " bytes is too short or cannot be mapped",
                     info);
  }
}

StagingFrame::StagingFrame(const GstVideoInfo& info, Place where, const Device& device,
                           Stream stream) {
  constexpr int kRowAlignment = 128;
  GstVideoInfo layout = info;
  layout.size = 0;
  for (guint i = 0; i < info.finfo->n_planes; i++) {
    layout.offset[i] = layout.size;
    layout.stride[i] = round_up(plane_row_bytes(info, i), kRowAlignment);
    layout.size += static_cast<size_t>(layout.stride[i]) * plane_rows(info, i);
  }
  place = where;
  memory_ =
      place == Place::kHost ? device.allocate_pinned(layout.size) : device.allocate(layout.size);
  planes = planes_at(layout, memory_.get());

  // A YUY2 row of odd width ends in a byte that no kernel writes. It is copied downstream with the
  // row, so it is zeroed here, or it would show what the memory held before.
  if (place == Place::kHost) {
    std::fill_n(memory_.get(), layout.size, 0);
  } else if (info.width % 2 != 0) {
    std::vector<uint8_t> zeros(layout.size);
    queue_copy(info, info.finfo->n_planes, {planes_at(layout, zeros.data())}, *this, device,
               stream);
    device.wait(stream);
  }
}

void queue_copy(const GstVideoInfo& info, guint planes, const Frame& from, const Frame& to,
                const Device& device, Stream stream) {
  for (guint i = 0; i < planes; i++) {
    const auto rows_of = [&](const Frame& frame) {
      return Rows{frame.planes.data[i], frame.planes.stride[i], frame.place != Frame::Place::kHost};
    };
    device.queue_copy(rows_of(from), rows_of(to), plane_row_bytes(info, i), plane_rows(info, i),
                      stream);
  }
}

}  // namespace cudafilters

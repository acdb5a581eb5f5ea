#include "tests/elements/torture/segment.h"

#include <algorithm>

#include "gst/memory/planes.h"

namespace cudafilters::test {
namespace {

constexpr const char* kRegionType = "face";

Size random_size(Rng& rng) {
  switch (rng.between(0, 5)) {
    case 0:
      return {rng.between(1, 4), rng.between(1, 4)};
    case 1:
      return {rng.between(1, 20), rng.between(1, 20)};
    case 2:
      return rng.one_in(2) ? Size{rng.between(200, 1100), rng.between(1, 18)}
                           : Size{rng.between(1, 18), rng.between(200, 1100)};
    case 3:
      return {rng.between(8, 100), rng.between(8, 100)};
    default:  // room for a person
      return {rng.between(64, 120), rng.between(128, 170)};
  }
}

Picture random_scene(Rng& rng) {
  const Size size = random_size(rng);
  const GstVideoFormat format = rng.pick(all_formats());
  return rng.one_in(8) ? Picture::flat(format, size.width, size.height, rng.pick<int>({0, 255}))
                       : Picture::scene(format, size.width, size.height);
}

// A larger picture, with this one at (left, top).
Picture embedded(const Picture& picture, int left, int top) {
  const GstVideoInfo& info = picture.info();
  Picture whole(info.finfo->format, round_up(left + info.width + 1, 2),
                round_up(top + info.height + 1, 2));
  const Image inner = picture.image();
  whole.fill([&](int component, int x, int y) {
    const bool is_chroma = component == 1 || component == 2;
    x -= left >> (is_chroma ? inner.chroma_shift_x : 0);
    y -= top >> (is_chroma ? inner.chroma_shift_y : 0);
    const Plane& plane = inner.planes[component];
    const bool inside = x >= 0 && y >= 0 && x < plane.width && y < plane.height;
    return inside ? picture.at(component, x, y) : 255;
  });
  return whole;
}

Owned<GstBuffer> bottom_up(Picture picture) {
  GstVideoInfo info = picture.info();
  for (guint i = 0; i < info.finfo->n_planes; i++) {
    const ptrdiff_t stride = info.stride[i];
    const int last = plane_rows(info, i) - 1;
    uint8_t* rows = &picture.bytes()[info.offset[i]];
    for (int y = 0; y < last - y; y++)
      std::swap_ranges(rows + y * stride, rows + (y + 1) * stride, rows + (last - y) * stride);
    info.offset[i] += last * stride;
    info.stride[i] = -info.stride[i];
  }
  Owned<GstBuffer> buffer = system_buffer(picture);
  GstVideoMeta* meta = gst_buffer_get_video_meta(buffer.get());
  std::copy_n(info.offset, GST_VIDEO_MAX_PLANES, meta->offset);
  std::copy_n(info.stride, GST_VIDEO_MAX_PLANES, meta->stride);
  return buffer;
}

Owned<GstBuffer> with_a_memory_for_each_plane(const Picture& picture) {
  const GstVideoInfo& info = picture.info();
  Owned<GstBuffer> buffer = system_buffer(picture);
  gst_buffer_remove_all_memory(buffer.get());
  for (guint i = 0; i < info.finfo->n_planes; i++) {
    const gsize start = i == 0 ? 0 : info.offset[i];
    const gsize end = i + 1 < info.finfo->n_planes ? info.offset[i + 1] : info.size;
    buffer.reset(gst_buffer_append(buffer.release(),
                                   gst_buffer_new_memdup(&picture.bytes()[start], end - start)));
  }
  return buffer;
}

Owned<GstBuffer> in_system_memory(const Picture& picture, Rng& rng) {
  const Picture padded = rng.one_in(3) ? picture : picture.with_padding(rng.between(1, 19));
  switch (rng.between(0, 3)) {
    case 0:
      return bottom_up(padded);
    case 1:
      return with_a_memory_for_each_plane(padded);
    default:
      return system_buffer(padded);
  }
}

Owned<GstBuffer> in_cuda_memory(const Picture& picture, Rng& rng) {
  const auto stream = rng.one_in(2) ? gpu::PoolStream::kOwn : gpu::PoolStream::kNone;
  Owned<GstBuffer> buffer =
      acquire(activated(gpu::new_pool(gpu::context(), picture.info(), stream)).get());
  gpu::upload(picture, buffer.get());
  return buffer;
}

}  // namespace

Memory random_memory(Rng& rng) { return rng.one_in(3) ? Memory::kSystem : memory_under_test(); }

Segment::Segment(Rng& rng)
    : clean_(random_scene(rng)),
      info_(clean_.info()),
      memory_(memory_for(info_, random_memory(rng))),
      noise_(rng.pick<int>({0, 3, 12, 12, 90})) {
  const auto mode = rng.pick<GstVideoInterlaceMode>(
      {GST_VIDEO_INTERLACE_MODE_PROGRESSIVE, GST_VIDEO_INTERLACE_MODE_PROGRESSIVE,
       GST_VIDEO_INTERLACE_MODE_INTERLEAVED, GST_VIDEO_INTERLACE_MODE_MIXED});
  gst_video_info_set_interlaced_format(&info_, info_.finfo->format, mode, info_.width,
                                       info_.height);
}

SourceFrame Segment::frame(int number) const {
  return {number, clean_.with_noise(noise_, number),
          info_.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED && Rng(number).one_in(2)};
}

Owned<GstBuffer> Segment::random_buffer(const SourceFrame& frame, Rng& rng) const {
  // CUDAMemory caps may bring system memory.
  const auto make = rng.one_in(8) || memory_ == Memory::kSystem ? in_system_memory : in_cuda_memory;
  if (!rng.one_in(4)) return stamped(make(frame.picture, rng), frame);

  // Packed 4:2:2 stores pixels in pairs, so its crop starts at an even x.
  const int left = rng.between(0, 9) << (info_.finfo->n_planes == 1 ? info_.finfo->w_sub[1] : 0);
  const int top = rng.between(0, 9);
  Owned<GstBuffer> buffer = make(embedded(frame.picture, left, top), rng);
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer.get());
  std::tie(crop->x, crop->y, crop->width, crop->height) =
      std::tuple(left, top, info_.width, info_.height);
  return stamped(std::move(buffer), frame);
}

Owned<GstBuffer> stamped(Owned<GstBuffer> buffer, const SourceFrame& frame) {
  GST_BUFFER_PTS(buffer.get()) = frame.number * kFrameTime;
  GST_BUFFER_DURATION(buffer.get()) = kFrameTime;
  GST_BUFFER_OFFSET(buffer.get()) = frame.number;
  if (frame.is_interlaced) GST_BUFFER_FLAG_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED);
  Rng rng(frame.number);
  const int left = rng.between(-9, 60);
  const int top = rng.between(-9, 60);
  const Size size{rng.between(0, 90), rng.between(0, 90)};
  gst_buffer_add_video_region_of_interest_meta(buffer.get(), kRegionType, left, top, size.width,
                                               size.height)
      ->id = frame.number;
  return buffer;
}

void expect_stamp(GstBuffer* buffer, const SourceFrame& frame) {
  const std::string name = "frame " + std::to_string(frame.number);
  expect(GST_BUFFER_OFFSET(buffer) == static_cast<guint64>(frame.number),
         "frame " + std::to_string(GST_BUFFER_OFFSET(buffer)) + " came in place of " + name);
  expect(GST_BUFFER_PTS(buffer) == frame.number * kFrameTime &&
             GST_BUFFER_DURATION(buffer) == kFrameTime,
         name + " lost its times");
  expect(GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED) == frame.is_interlaced,
         name + " lost its flags");
  int regions = 0;
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    if (region.roi_type != g_quark_from_static_string(kRegionType)) continue;
    expect(region.id == frame.number, name + " has another frame's region");
    regions++;
  }
  expect(regions == 1, name + " has its region " + std::to_string(regions) + " times");
}

}  // namespace cudafilters::test

#include "gst/base/caps.h"

#include <string>

#include "gst/memory/device.h"
#include "kernels/core/image.h"

namespace cudafilters {
namespace {

// GStreamer 1.22's CUDA pool has no grey and no AYUV, and aborts when asked for them.
constexpr const char* kFormatsInBoth =
    "NV12, I420, YV12, Y42B, Y444, YUY2, UYVY, RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, "
    "P010_10LE, P016_LE, I420_10LE, I422_10LE, Y444_16LE";
constexpr const char* kFormatsInSystemMemoryOnly = "AYUV, GRAY8, GRAY16_LE";

// These have structures of their own, after the others. Within one structure the neighbour's order
// counts, and a source that can make any format would choose the deepest, which is the slowest.
constexpr const char* kRareFormatsInBoth = "GBR, GBRA, I422_12LE";
constexpr const char* kRareFormatsInSystemMemoryOnly =
    "Y41B, A420, Y444_10LE, I420_12LE, Y444_12LE, A420_10LE, A422_10LE, A444_10LE, GBR_10LE, "
    "GBR_12LE, GBRA_10LE, GBRA_12LE, RGBA64_LE, BGRA64_LE, ARGB64_LE, ABGR64_LE, ARGB64";

std::string rare_formats() {
  std::string formats = std::string(kRareFormatsInBoth) + ", " + kRareFormatsInSystemMemoryOnly;
  // GStreamer has this one from 1.24.
  if (gst_video_format_from_string("GBR_16LE") != GST_VIDEO_FORMAT_UNKNOWN) formats += ", GBR_16LE";
  return formats;
}

GstCaps* video_caps(const char* feature, const std::string& formats, int height_step = 1) {
  GstCaps* caps = gst_caps_from_string(("video/x-raw, format = { " + formats + " }").c_str());
  GValue heights = G_VALUE_INIT;
  gst_value_set_int_range_step(g_value_init(&heights, GST_TYPE_INT_RANGE), height_step,
                               kMaxImageSide, height_step);
  gst_caps_set_simple(caps, "width", GST_TYPE_INT_RANGE, 1, kMaxImageSide, nullptr);
  gst_structure_take_value(gst_caps_get_structure(caps, 0), "height", &heights);
  gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, nullptr);
  gst_caps_set_features_simple(caps, gst_caps_features_from_string(feature));
  return caps;
}

// Most releases of GStreamer's CUDA pool make NV21 frames of odd height a chroma row too short.
constexpr int kNv21HeightStep = 2;

Owned<GstCaps> without_cuda_memory(GstCaps* caps) {
  Owned<GstCaps> system(gst_caps_new_empty_simple("video/x-raw"));
  return Owned<GstCaps>(gst_caps_intersect(caps, system.get()));
}

}  // namespace

Owned<GstCaps> template_caps() {
  Owned<GstCaps> caps(gst_caps_new_empty());
  if (kCudaMemoryIsBuilt) {
    gst_caps_append(caps.get(), video_caps(kCudaMemoryFeature, kFormatsInBoth));
    gst_caps_append(caps.get(), video_caps(kCudaMemoryFeature, "NV21", kNv21HeightStep));
  }
  gst_caps_append(caps.get(), video_caps(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
                                         std::string(kFormatsInBoth) + ", NV21, " +
                                             kFormatsInSystemMemoryOnly));
  if (kCudaMemoryIsBuilt)
    gst_caps_append(caps.get(), video_caps(kCudaMemoryFeature, kRareFormatsInBoth));
  gst_caps_append(caps.get(), video_caps(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, rare_formats()));
  return caps;
}

bool is_video(const GstCaps* fixed_caps) {
  return gst_structure_has_name(gst_caps_get_structure(fixed_caps, 0), "video/x-raw") != FALSE;
}

Owned<GstCaps> in_either_memory(const GstCaps* caps, GstCaps* template_caps) {
  const Owned<GstCaps> usable =
      have_gpu() ? Owned<GstCaps>(gst_caps_ref(template_caps)) : without_cuda_memory(template_caps);
  const auto usable_part = [&](const GstCaps* some) {
    return gst_caps_intersect_full(const_cast<GstCaps*>(some), usable.get(),
                                   GST_CAPS_INTERSECT_FIRST);
  };
  const Owned<GstCaps> same(usable_part(caps));
  Owned<GstCaps> result(gst_caps_copy(same.get()));
  for (const char* feature : {kCudaMemoryFeature, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY}) {
    const Owned<GstCaps> moved(gst_caps_copy(same.get()));
    gst_caps_set_features_simple(moved.get(), gst_caps_features_from_string(feature));
    result.reset(gst_caps_merge(result.release(), usable_part(moved.get())));
  }
  return result;
}

Owned<GstCaps> filtered(Owned<GstCaps> caps, GstCaps* filter) {
  if (filter == nullptr) return caps;
  return Owned<GstCaps>(gst_caps_intersect_full(filter, caps.get(), GST_CAPS_INTERSECT_FIRST));
}

}  // namespace cudafilters

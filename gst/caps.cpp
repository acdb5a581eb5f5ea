#include "gst/caps.h"

#include <string>

#include "gst/device.h"
#include "kernels/image.h"

namespace cudafilters {
namespace {

// GStreamer's CUDA pools have no grey and no AYUV, and 1.22 aborts when asked for them.
constexpr const char* kFormatsInBoth =
    "NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx";
constexpr const char* kFormatsInSystemMemoryOnly = "AYUV, GRAY8";

Owned<GstCaps> video_caps(const char* feature, const std::string& formats) {
  Owned<GstCaps> caps(gst_caps_from_string(("video/x-raw, format = { " + formats + " }").c_str()));
  gst_caps_set_simple(caps.get(), "width", GST_TYPE_INT_RANGE, 1, kMaxImageSide, "height",
                      GST_TYPE_INT_RANGE, 1, kMaxImageSide, "framerate", GST_TYPE_FRACTION_RANGE, 0,
                      1, G_MAXINT, 1, nullptr);
  gst_caps_set_features_simple(caps.get(), gst_caps_features_from_string(feature));
  return caps;
}

Owned<GstCaps> caps_with(bool cuda_memory) {
  Owned<GstCaps> caps = cuda_memory ? video_caps(kCudaMemoryFeature, kFormatsInBoth) : Owned<GstCaps>(gst_caps_new_empty());
  gst_caps_append(caps.get(), video_caps(GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY,
                                         std::string(kFormatsInBoth) + ", " + kFormatsInSystemMemoryOnly).release());
  return caps;
}

}  // namespace

Owned<GstCaps> template_caps() { return caps_with(kCudaMemoryIsBuilt); }

bool is_cuda_memory(const GstCaps* fixed_caps) {
  return gst_caps_features_contains(gst_caps_get_features(fixed_caps, 0), kCudaMemoryFeature) != FALSE;
}

Owned<GstCaps> in_either_memory(const GstCaps* caps) {
  const Owned<GstCaps> usable = caps_with(have_gpu());
  const auto usable_part = [&](const GstCaps* some) {
    return gst_caps_intersect_full(const_cast<GstCaps*>(some), usable.get(), GST_CAPS_INTERSECT_FIRST);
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

}  // namespace cudafilters

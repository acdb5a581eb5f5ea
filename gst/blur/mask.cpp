#include "gst/blur/mask.h"

#include <gst/video/video.h>

#include <algorithm>

#include "kernels/core/backend.h"

namespace cudafilters::blur {
namespace {

std::vector<GQuark> parse_roi_types(std::string_view text) {
  gchar** names = g_strsplit_set(std::string(text).c_str(), ",;", -1);
  std::vector<GQuark> types;
  for (gchar** name = names; *name != nullptr; name++) {
    if (*g_strstrip(*name) != '\0') types.push_back(g_quark_from_string(*name));
  }
  g_strfreev(names);
  if (types.empty()) throw Error("roi-type is empty. Name a type, or * for any, or unset it.");
  return types;
}

}  // namespace

template <typename Value>
auto MaskSettings::parse(const char* text, Value (*parser)(std::string_view))
    -> std::shared_ptr<const Parsed<Value>> {
  if (text == nullptr) return nullptr;
  auto parsed = std::make_shared<Parsed<Value>>();
  parsed->text = text;
  try {
    parsed->value = parser(text);
  } catch (const Error& error) {
    parsed->error = error.what();
  }
  return parsed;
}

void MaskSettings::set_regions(const char* text) { regions_ = parse(text, parse_regions); }

void MaskSettings::set_regions_size(const char* text) { size_ = parse(text, parse_size); }

void MaskSettings::set_roi_type(const char* text) { roi_types_ = parse(text, parse_roi_types); }

void MaskSettings::check() const {
  const auto check_one = [](const auto& parsed) {
    if (parsed && !parsed->error.empty()) throw Error(parsed->error);
  };
  check_one(regions_);
  check_one(size_);
  check_one(roi_types_);
}

void MaskSettings::collect(GstBuffer* buffer, Size frame, Size first_frame,
                           Regions& regions) const {
  regions.clear();
  if (regions_) regions.add_scaled(regions_->value, size_ ? size_->value : first_frame, frame);
  if (!roi_types_) return;

  const auto is_named = [&types = roi_types_->value](GQuark type) {
    return std::find(types.begin(), types.end(), type) != types.end();
  };
  const bool takes_any = is_named(g_quark_from_static_string("*"));
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& roi = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    if (!takes_any && !is_named(roi.roi_type)) continue;
    // Detectors put negative numbers in these unsigned fields when a box crosses the edge.
    const Point corner{1.0 * static_cast<gint>(roi.x), 1.0 * static_cast<gint>(roi.y)};
    regions.add_rectangle(corner, {corner.x + roi.w, corner.y + roi.h});
  }
}

}  // namespace cudafilters::blur

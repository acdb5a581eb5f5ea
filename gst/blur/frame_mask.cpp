#include "gst/blur/frame_mask.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "gst/base/analytics.h"
#include "gst/base/search_mark.h"
#include "kernels/blur/placement.h"

namespace cudafilters::blur {
namespace {

std::string to_text(Size size) {
  return std::to_string(size.width) + "x" + std::to_string(size.height);
}

std::string describe(Reshaping reshaping, Size drawn_for, Size frame) {
  if (reshaping == Reshaping::kNone) return {};
  const std::string cause =
      "regions was drawn for " + to_text(drawn_for) + ", and the frame is " + to_text(frame);
  const std::string remedy = " Draw the regions again, and set regions-size to match.";
  if (reshaping == Reshaping::kTurned) {
    return "The whole frame is masked, because " + cause +
           ": the picture has turned between landscape and portrait." + remedy;
  }
  return "The mask is enlarged, because " + cause +
         ". With another aspect ratio, the picture may have been squeezed or cropped." + remedy;
}

}  // namespace

FrameMask::FrameMask(GstPad* sink, const GstVideoInfo& info, MaskWarnings& warnings)
    : sink_(sink),
      frame_{info.width, info.height},
      pixel_aspect_(info.par_n > 0 ? 1.0 * info.par_n / info.par_d : 1),
      warnings_(warnings) {}

const Regions* FrameMask::collect(GstBuffer* buffer, const FrameSettings& settings) {
  const std::shared_ptr<const DrawnFor> given = settings.mask.drawn_for();
  const Size size = given ? given->size : settings.first_frame;
  // Fractions have no shape of their own, so unless one is given they are for the first frame's.
  const Size shape = given && given->shape ? *given->shape
                     : size == kFractions  ? settings.first_frame
                                           : size;
  const Drawing drawing{settings.mask.drawn(), size, shape, settings.invert};
  if (drawing != drawing_) place(drawing);
  if (is_turned_) return nullptr;

  regions_ = placed_;
  if (const std::shared_ptr<const BoxTypes> types = settings.mask.box_types()) {
    if (are_boxes_lost(buffer, *types)) return nullptr;
    add_boxes(buffer, settings);
  }
  return &regions_;
}

void FrameMask::place(const Drawing& drawing) {
  const Regions none;
  const Regions& drawn = drawing.regions ? *drawing.regions : none;
  const Size shape = drawing.shape;
  const Reshaping reshaping =
      drawn.size() > 0 ? reshaping_between(shape, frame_, pixel_aspect_) : Reshaping::kNone;
  warnings_.report_empty_region(find_empty_region(drawn, drawing.size));
  warnings_.report_reshaping(describe(reshaping, shape, frame_));

  placed_.clear();
  placed_.add_scaled(drawn, drawing.size, reshaping == Reshaping::kOtherAspect ? shape : frame_);
  if (reshaping == Reshaping::kOtherAspect)
    placed_ =
        (drawing.is_inverted ? in_all_places : in_any_place)(placed_, shape, frame_, pixel_aspect_);
  is_turned_ = reshaping == Reshaping::kTurned;
  drawing_ = drawing;
}

bool FrameMask::are_boxes_lost(GstBuffer* buffer, const BoxTypes& types) {
  GQuark lost = 0;
  bool lacks_model = false;
  const auto check = [&](DetectorTag detector, bool has_ended) {
    lacks_model = lacks_model || detector.label == 0;
    if (detector.label == 0 || !types.contains(detector.label)) return;
    warnings_.note_match();
    const bool has_been_seen = std::ranges::count(seen_detectors_, detector.element) > 0;
    if (was_searched(buffer, detector, frame_)) {
      if (!has_been_seen) seen_detectors_.push_back(detector.element);
    } else if (!has_ended || !has_been_seen) {
      // A compositor goes on after one of its inputs has ended, and nothing is lost then.
      lost = detector.label;
    }
  };
  for_each_upstream_detector(sink_, std::ref(check));
  if (lacks_model) warnings_.report_missing_model();
  if (lost != 0) warnings_.report_lost_boxes(lost);
  return lost != 0;
}

void FrameMask::add_boxes(GstBuffer* buffer, const FrameSettings& settings) {
  const std::shared_ptr<const BoxTypes> types = settings.mask.box_types();
  std::optional<GQuark> unmatched;
  const auto add = [&](GQuark type, Point corner, Point size) {
    if (!types->contains(type)) {
      unmatched = type;
      return;
    }
    warnings_.note_match();
    const Point margin{settings.margin * size.x, settings.margin * size.y};
    regions_.add_rectangle(
        {std::floor(corner.x - margin.x), std::floor(corner.y - margin.y)},
        {std::ceil(corner.x + size.x + margin.x), std::ceil(corner.y + size.y + margin.y)});
  };

  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& roi = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    // Detectors put negative numbers in these unsigned fields when a box crosses the edge.
    add(roi.roi_type, {1.0 * static_cast<gint>(roi.x), 1.0 * static_cast<gint>(roi.y)},
        {1.0 * roi.w, 1.0 * roi.h});
  }
  const auto add_object = [&](const analytics::Object& object) {
    add(object.type, {1.0 * object.x, 1.0 * object.y}, {1.0 * object.width, 1.0 * object.height});
  };
  analytics::for_each_object(buffer, std::ref(add_object));
  if (unmatched) warnings_.report_unmatched_box(*unmatched, settings.mask.roi_type());
}

}  // namespace cudafilters::blur

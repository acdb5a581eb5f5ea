#include "gst/blur/settings.h"

namespace cudafilters::blur {
namespace {

constexpr GEnumValue kBorders[] = {
    choice(Border::kReflect101, "reflect101", "Mirrored about the edge pixel: dcb|abcd"),
    choice(Border::kReflect, "reflect", "Mirrored about the edge: cba|abcd"),
    choice(Border::kReplicate, "replicate", "The edge pixel repeated: aaa|abcd"),
    choice(Border::kConstant, "constant", "Zero: 000|abcd"),
    {}};
constexpr GEnumValue kFills[] = {
    choice(Fill::kBlur, "blur", "Blur"),
    choice(Fill::kSolid, "solid", "Paint with fill-color, which cannot be undone"),
    {}};

}  // namespace

void Settings::check() const {
  if (kernel_size > 0 && kernel_size % 2 == 0)
    throw Error("kernel-size is even. Make it odd, or 0 to derive it from sigma.");
  mask.check();
}

void install_properties(const PropertyTable<Settings>& table) {
  const PropertyTable<MaskSettings> mask = table.within(&Settings::mask);
  table.add({"sigma", "Sigma", "The blur's standard deviation in luma pixels; below 0 it sharpens"},
            &Settings::sigma, kMinSigma, kMaxSigma);
  table.add({"sigma-y", "Vertical sigma", "The same, vertically; 0 follows sigma"},
            &Settings::sigma_y, kMinSigma, kMaxSigma);
  table.add({"kernel-size", "Kernel size",
             "Odd; 0 derives it from sigma. With sigma=0, OpenCV's kernel of this size",
             kLiveStepProperty},
            &Settings::kernel_size, 0, kMaxKernelSize);
  table.add({"relative-sigma", "Relative sigma",
             "Above 0, each region's sigma is this fraction of its shorter side"},
            &Settings::relative_sigma, 0, 10);
  table.add({"border", "Border", "What lies outside the frame"}, &Settings::border,
            g_enum_register_static("GstCudaGaussianBlurBorder", kBorders));
  mask.add_text({"regions", "Regions",
                 "Treat only these: x,y,w,h rectangles or x,y,x,y,x,y,... polygons, joined by ;",
                 kLiveStepProperty},
                &MaskSettings::set_regions, &MaskSettings::regions);
  mask.add_text({"regions-size", "Regions size",
                 "WxH: the frame size that regions was drawn for; unset, the first frame's. 1x1 is "
                 "for fractions, and 1x1@16x9 also gives their aspect ratio",
                 kLiveStepProperty},
                &MaskSettings::set_regions_size, &MaskSettings::regions_size);
  mask.add_text({"roi-type", "ROI type",
                 "Also treat each frame's boxes of these types, joined by commas; * is any",
                 kLiveStepProperty},
                &MaskSettings::set_roi_type, &MaskSettings::roi_type);
  table.add({"margin", "Margin",
             "Grow each box of roi-type by this share of its width and height, on every side"},
            &Settings::margin, 0, 10);
  table.add({"invert", "Invert", "Treat everything outside the regions instead"},
            &Settings::invert);
  table.add({"fill", "Fill", "How to treat the regions"}, &Settings::fill,
            g_enum_register_static("GstCudaGaussianBlurFill", kFills));
  table.add({"fill-color", "Fill color", "For fill=solid: big-endian ARGB"}, &Settings::fill_color,
            0, G_MAXUINT32);
}

}  // namespace cudafilters::blur

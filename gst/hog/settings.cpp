#include "gst/hog/settings.h"

#include "gst/hog/model_file.h"

namespace cudafilters::hog {
namespace {

constexpr GEnumValue kVariants[] = {
    choice(Variant::kSkimage, "skimage", "As skimage.feature.hog: hard votes"),
    choice(Variant::kOpenCv, "opencv", "As cv2.HOGDescriptor: interpolated votes and L2-Hys"),
    {}};
constexpr GEnumValue kNorms[] = {choice(Norm::kL2, "l2", "L2"),
                                 choice(Norm::kL2Hys, "l2-hys", "L2, a cap at 0.2, and L2 again"),
                                 choice(Norm::kL1, "l1", "L1"),
                                 choice(Norm::kL1Sqrt, "l1-sqrt", "The square root of L1"),
                                 {}};
constexpr GEnumValue kModes[] = {
    choice(Mode::kDetect, "detect", "OpenCV's boxes, frame by frame"),
    choice(Mode::kCover, "cover", "Boxes that keep people covered, for masks"),
    {}};
constexpr GEnumValue kCameras[] = {
    choice(Camera::kAuto, "auto", "Fixed, until the picture shows that it moves"),
    choice(Camera::kFixed, "fixed", "Also cover whatever differs from the background"),
    choice(Camera::kMoving, "moving", "Cover only what the detector finds and tracks"),
    {}};
constexpr GEnumValue kViews[] = {
    choice(View::kNone, "none", "The picture as it is"),
    choice(View::kGlyphs, "glyphs", "Each cell's edge directions, on black"),
    choice(View::kOverlay, "overlay", "Each cell's edge directions, on the picture"),
    choice(View::kBoxes, "boxes", "The detections, on the picture"),
    {}};

GQuark quark_of(const char* text) {
  return text != nullptr && *text != '\0' ? g_quark_from_string(text) : 0;
}

Size square_of(const GValue* value) { return {g_value_get_int(value), g_value_get_int(value)}; }

void install_descriptor_properties(const PropertyTable<Params>& table) {
  table.add({"variant", "Variant", "Whose descriptor to compute", kLiveStepProperty},
            &Params::variant, g_enum_register_static("GstCudaHogVariant", kVariants));
  table.add(
      g_param_spec_int("cell-size", "Cell size", "Pixels on a side of a cell", 1, kMaxCellSide,
                       Params().cell.width, kLiveStepProperty),
      [](Params& params, const GValue* value) { params.cell = params.stride = square_of(value); },
      [](const Params& params, GValue* value) { g_value_set_int(value, params.cell.width); });
  table.add(
      g_param_spec_int("block-size", "Block size", "Cells on a side of a block", 1, kMaxBlockCells,
                       Params().block.width, kLiveStepProperty),
      [](Params& params, const GValue* value) { params.block = square_of(value); },
      [](const Params& params, GValue* value) { g_value_set_int(value, params.block.width); });
  table.add({"bins", "Bins", "Orientations in a cell's histogram", kLiveStepProperty},
            &Params::bins, 1, kMaxBins);
  table.add({"norm", "Norm", "How variant=skimage normalises a block", kLiveStepProperty},
            &Params::norm, g_enum_register_static("GstCudaHogNorm", kNorms));
  table.add({"gamma", "Gamma", "Take the square root of each sample first", kLiveStepProperty},
            &Params::gamma);
  table.add({"signed-gradient", "Signed gradient", "Spread the bins over 360 degrees, not 180",
             kLiveStepProperty},
            &Params::is_signed);
}

void install_search_properties(const PropertyTable<Search>& table) {
  table.add({"hit-threshold", "Hit threshold", "The least score of a hit"}, &Search::hit_threshold,
            -G_MAXDOUBLE, G_MAXDOUBLE);
  table.add({"scale-step", "Scale step", "From one scale to the next; 1 searches one scale",
             kLiveStepProperty},
            &Search::scale_step, 1, 16);
  table.add({"group-threshold", "Group threshold",
             "A detection needs more hits than this; 0 reports each hit"},
            &Search::group_threshold, 0, G_MAXINT);
  table.add({"window-stride", "Window stride", "Pixels from one window to the next"},
            &Search::window_stride, 1, 1024);
}

}  // namespace

const char* nick_of(Variant variant) { return kVariants[static_cast<int>(variant)].value_nick; }

GQuark Settings::effective_label() const {
  if (label != 0) return label;
  const bool is_people = model_name == g_quark_from_static_string(kPeopleModel);
  return g_quark_from_static_string(is_people ? "person" : "object");
}

void install_properties(const PropertyTable<Settings>& table) {
  install_descriptor_properties(table.within(&Settings::params));
  table.add({"view", "View", "What to show"}, &Settings::view,
            g_enum_register_static("GstCudaHogView", kViews));
  table.add_text(
      {"model", "Model",
       "What to detect: people, or a file that OpenCV's HOGDescriptor.save wrote. It sets the "
       "variant, geometry, gamma and sign",
       kLiveStepProperty},
      [](Settings& settings, const char* text) {
        settings.model_name = quark_of(text);
        settings.model_serial++;
      },
      [](const Settings& settings) { return g_quark_to_string(settings.model_name); });
  table.add_text(
      {"label", "Label", "The ROI type of detections; unset, it is person for model=people",
       kLiveStepProperty},
      [](Settings& settings, const char* text) { settings.label = quark_of(text); },
      [](const Settings& settings) { return g_quark_to_string(settings.effective_label()); });
  table.add({"mode", "Mode", "What the boxes are for", kLiveStepProperty}, &Settings::mode,
            g_enum_register_static("GstCudaHogMode", kModes));
  table.add({"camera", "Camera", "For mode=cover: whether the camera moves", kLiveStepProperty},
            &Settings::camera, g_enum_register_static("GstCudaHogCamera", kCameras));
  install_search_properties(table.within(&Settings::search));
  table.add({"attach-descriptor", "Attach descriptor",
             "Attach GstHogMeta, which encoders pass on: turn it off if encoded frames are queued"},
            &Settings::attach_descriptor);
  table.add({"post-messages", "Post messages",
             "Post a cudahog element message for each frame, with its detections"},
            &Settings::post_messages);
}

}  // namespace cudafilters::hog

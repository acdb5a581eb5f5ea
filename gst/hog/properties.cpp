#include "gst/hog/properties.h"

#include "gst/filter.h"
#include "gst/hog/model_file.h"

namespace cudafilters {
namespace {

enum Property {
  kPropVariant = 1,
  kPropCellSize,
  kPropBlockSize,
  kPropBins,
  kPropNorm,
  kPropGamma,
  kPropSignedGradient,
  kPropView,
  kPropModel,
  kPropLabel,
  kPropHitThreshold,
  kPropScaleStep,
  kPropGroupThreshold,
  kPropWindowStride,
  kPropAttachDescriptor,
  kPropPostMessages
};

constexpr GEnumValue kVariants[] = {
    choice(hog::Variant::kSkimage, "skimage", "As skimage.feature.hog: hard votes"),
    choice(hog::Variant::kOpenCv, "opencv", "As cv2.HOGDescriptor: interpolated votes and L2-Hys"),
    {}};
constexpr GEnumValue kNorms[] = {
    choice(hog::Norm::kL2, "l2", "L2"),
    choice(hog::Norm::kL2Hys, "l2-hys", "L2, a cap at 0.2, and L2 again"),
    choice(hog::Norm::kL1, "l1", "L1"),
    choice(hog::Norm::kL1Sqrt, "l1-sqrt", "The square root of L1"),
    {}};
constexpr GEnumValue kViews[] = {
    choice(HogView::kNone, "none", "The picture as it is"),
    choice(HogView::kGlyphs, "glyphs", "Each cell's edge directions, on black"),
    choice(HogView::kOverlay, "overlay", "Each cell's edge directions, on the picture"),
    choice(HogView::kBoxes, "boxes", "The detections, on the picture"),
    {}};

GQuark quark_of(const GValue* value) {
  const char* text = g_value_get_string(value);
  return text != nullptr && *text != '\0' ? g_quark_from_string(text) : 0;
}

Size square_of(const GValue* value) { return {g_value_get_int(value), g_value_get_int(value)}; }

}  // namespace

const char* nick_of(hog::Variant variant) {
  return kVariants[static_cast<int>(variant)].value_nick;
}

GQuark HogSettings::effective_label() const {
  if (label != 0) return label;
  const bool is_people = model_name == g_quark_from_static_string(kPeopleModel);
  return g_quark_from_static_string(is_people ? "person" : "object");
}

bool HogSettings::set(guint id, const GValue* value) {
  switch (id) {
    case kPropVariant:
      params.variant = static_cast<hog::Variant>(g_value_get_enum(value));
      break;
    case kPropCellSize:
      params.cell = params.stride = square_of(value);
      break;
    case kPropBlockSize:
      params.block = square_of(value);
      break;
    case kPropBins:
      params.bins = g_value_get_int(value);
      break;
    case kPropNorm:
      params.norm = static_cast<hog::Norm>(g_value_get_enum(value));
      break;
    case kPropGamma:
      params.gamma = g_value_get_boolean(value) != FALSE;
      break;
    case kPropSignedGradient:
      params.is_signed = g_value_get_boolean(value) != FALSE;
      break;
    case kPropView:
      view = static_cast<HogView>(g_value_get_enum(value));
      break;
    case kPropModel:
      model_name = quark_of(value);
      model_serial++;
      break;
    case kPropLabel:
      label = quark_of(value);
      break;
    case kPropHitThreshold:
      search.hit_threshold = g_value_get_double(value);
      break;
    case kPropScaleStep:
      search.scale_step = g_value_get_double(value);
      break;
    case kPropGroupThreshold:
      search.group_threshold = g_value_get_int(value);
      break;
    case kPropWindowStride:
      search.window_stride = g_value_get_int(value);
      break;
    case kPropAttachDescriptor:
      attach_descriptor = g_value_get_boolean(value) != FALSE;
      break;
    case kPropPostMessages:
      post_messages = g_value_get_boolean(value) != FALSE;
      break;
    default:
      return false;
  }
  return true;
}

bool HogSettings::get(guint id, GValue* value) const {
  switch (id) {
    case kPropVariant:
      g_value_set_enum(value, static_cast<int>(params.variant));
      break;
    case kPropCellSize:
      g_value_set_int(value, params.cell.width);
      break;
    case kPropBlockSize:
      g_value_set_int(value, params.block.width);
      break;
    case kPropBins:
      g_value_set_int(value, params.bins);
      break;
    case kPropNorm:
      g_value_set_enum(value, static_cast<int>(params.norm));
      break;
    case kPropGamma:
      g_value_set_boolean(value, static_cast<gboolean>(params.gamma));
      break;
    case kPropSignedGradient:
      g_value_set_boolean(value, static_cast<gboolean>(params.is_signed));
      break;
    case kPropView:
      g_value_set_enum(value, static_cast<int>(view));
      break;
    case kPropModel:
      g_value_set_string(value, g_quark_to_string(model_name));
      break;
    case kPropLabel:
      g_value_set_string(value, g_quark_to_string(effective_label()));
      break;
    case kPropHitThreshold:
      g_value_set_double(value, search.hit_threshold);
      break;
    case kPropScaleStep:
      g_value_set_double(value, search.scale_step);
      break;
    case kPropGroupThreshold:
      g_value_set_int(value, search.group_threshold);
      break;
    case kPropWindowStride:
      g_value_set_int(value, search.window_stride);
      break;
    case kPropAttachDescriptor:
      g_value_set_boolean(value, static_cast<gboolean>(attach_descriptor));
      break;
    case kPropPostMessages:
      g_value_set_boolean(value, static_cast<gboolean>(post_messages));
      break;
    default:
      return false;
  }
  return true;
}

void install_hog_properties(GObjectClass* klass) {
  const HogSettings defaults;
  const auto install = [&](Property id, GParamSpec* spec) {
    g_object_class_install_property(klass, id, spec);
  };
  install(kPropVariant,
          g_param_spec_enum("variant", "Variant", "Whose descriptor to compute",
                            g_enum_register_static("GstCudaHogVariant", kVariants),
                            static_cast<int>(defaults.params.variant), kLiveStepProperty));
  install(kPropCellSize,
          g_param_spec_int("cell-size", "Cell size", "Pixels on a side of a cell", 1,
                           hog::kMaxCellSide, defaults.params.cell.width, kLiveStepProperty));
  install(kPropBlockSize,
          g_param_spec_int("block-size", "Block size", "Cells on a side of a block", 1,
                           hog::kMaxBlockCells, defaults.params.block.width, kLiveStepProperty));
  install(kPropBins, g_param_spec_int("bins", "Bins", "Orientations in a cell's histogram", 1,
                                      hog::kMaxBins, defaults.params.bins, kLiveStepProperty));
  install(kPropNorm, g_param_spec_enum("norm", "Norm", "How variant=skimage normalises a block",
                                       g_enum_register_static("GstCudaHogNorm", kNorms),
                                       static_cast<int>(defaults.params.norm), kLiveStepProperty));
  install(kPropGamma,
          g_param_spec_boolean("gamma", "Gamma", "Take the square root of each sample first", FALSE,
                               kLiveStepProperty));
  install(kPropSignedGradient, g_param_spec_boolean("signed-gradient", "Signed gradient",
                                                    "Spread the bins over 360 degrees, not 180",
                                                    FALSE, kLiveStepProperty));
  install(kPropView, g_param_spec_enum("view", "View", "What to show",
                                       g_enum_register_static("GstCudaHogView", kViews),
                                       static_cast<int>(defaults.view), kLiveProperty));
  install(kPropModel,
          g_param_spec_string("model", "Model",
                              "What to detect: people, or a file that OpenCV's HOGDescriptor.save "
                              "wrote. It sets the variant, geometry, gamma and sign",
                              nullptr, kLiveStepProperty));
  install(kPropLabel,
          g_param_spec_string("label", "Label",
                              "The ROI type of detections; unset, it is person for model=people",
                              "object", kLiveStepProperty));
  install(
      kPropHitThreshold,
      g_param_spec_double("hit-threshold", "Hit threshold", "The least score of a hit",
                          -G_MAXDOUBLE, G_MAXDOUBLE, defaults.search.hit_threshold, kLiveProperty));
  install(kPropScaleStep, g_param_spec_double("scale-step", "Scale step",
                                              "From one scale to the next; 1 searches one scale", 1,
                                              16, defaults.search.scale_step, kLiveStepProperty));
  install(kPropGroupThreshold,
          g_param_spec_int("group-threshold", "Group threshold",
                           "A detection needs more hits than this; 0 reports each hit", 0, G_MAXINT,
                           defaults.search.group_threshold, kLiveProperty));
  install(kPropWindowStride,
          g_param_spec_int("window-stride", "Window stride", "Pixels from one window to the next",
                           1, 1024, defaults.search.window_stride, kLiveProperty));
  install(kPropAttachDescriptor,
          g_param_spec_boolean(
              "attach-descriptor", "Attach descriptor",
              "Attach GstHogMeta, which encoders pass on: turn it off if encoded frames are queued",
              TRUE, kLiveProperty));
  install(kPropPostMessages,
          g_param_spec_boolean("post-messages", "Post messages",
                               "Post a cudahog element message for each frame, with its detections",
                               FALSE, kLiveProperty));
}

}  // namespace cudafilters

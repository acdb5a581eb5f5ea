#include "gst/blur.h"

#include "gst/blur_mask.h"
#include "gst/colour.h"
#include "gst/filter.h"
#include "kernels/blur/blur.h"

GST_DEBUG_CATEGORY_STATIC(blur_debug);
#define GST_CAT_DEFAULT blur_debug

namespace cudafilters {
namespace {

enum Property {
  kPropSigma = 1,
  kPropSigmaY,
  kPropKernelSize,
  kPropRelativeSigma,
  kPropBorder,
  kPropRegions,
  kPropRegionsSize,
  kPropRoiType,
  kPropInvert,
  kPropFill,
  kPropFillColor
};

struct Settings : blur::Params {
  MaskSettings mask;
  guint32 fill_color = 0xff000000;

  // The message for the user, or null.
  [[nodiscard]] const char* mistake() const {
    if (kernel_size > 0 && kernel_size % 2 == 0)
      return "kernel-size is even. Make it odd, or 0 to derive it from sigma.";
    return mask.mistake();
  }
};

}  // namespace

struct GstCudaGaussianBlur {
  GstCudaFiltersBase parent;
  Settings settings;  // under the object lock
  // These belong to the streaming thread. Both fields of a frame must get the same mask.
  Settings frame_settings;
  Size first_frame;
};

struct GstCudaGaussianBlurClass {
  GstCudaFiltersBaseClass parent_class;
};

G_DEFINE_TYPE(GstCudaGaussianBlur, blur_element, filter_base_get_type())

namespace {

GstCudaGaussianBlur& as_blur(gpointer object) { return *static_cast<GstCudaGaussianBlur*>(object); }
GstBaseTransformClass& base_class() { return *GST_BASE_TRANSFORM_CLASS(blur_element_parent_class); }

Settings settings(gpointer object) {
  const ObjectLock lock(object);
  return as_blur(object).settings;
}

class BlurProcessor final : public Processor {
 public:
  BlurProcessor(GstCudaFiltersBase* element, const Setup& setup)
      : element_(element),
        info_(setup.info),
        blurrer_(blur::make_blurrer(frame(), setup.part, setup.backend)) {
    GST_DEBUG_OBJECT(element_, "setting up for %dx%d", info_.width, info_.height);
  }

  void process(const Task& task) override {
    Settings& now = as_blur(element_).frame_settings;
    if (const char* mistake = now.mistake()) throw Error(mistake);
    now.fill_levels = levels_of(now.fill_color, info_);
    now.mask.collect(task.source, frame(), as_blur(element_).first_frame, regions_);
    blurrer_->blur(task.in, task.out, now, now.mask.is_whole_frame() ? nullptr : &regions_,
                   task.stream.handle);
  }

 private:
  [[nodiscard]] Size frame() const { return {info_.width, info_.height}; }

  GstCudaFiltersBase* element_;
  GstVideoInfo info_;
  std::unique_ptr<blur::Blurrer> blurrer_;
  blur::Regions regions_;
};

gboolean start(GstBaseTransform* transform) {
  const Settings now = settings(transform);
  if (const char* mistake = now.mistake()) {
    GST_ELEMENT_ERROR(transform, RESOURCE, SETTINGS, ("%s", mistake), (nullptr));
    return FALSE;
  }
  as_blur(transform).first_frame = {};
  return base_class().start(transform);
}

void before_transform(GstBaseTransform* transform, GstBuffer* buffer) {
  base_class().before_transform(transform, buffer);
  as_blur(transform).frame_settings = settings(transform);

  // Frames that pass through count too, so this cannot be left to the processor.
  Size& first = as_blur(transform).first_frame;
  if (first.width > 0) return;
  const Owned<GstCaps> caps(gst_pad_get_current_caps(transform->sinkpad));
  GstVideoInfo info;
  if (caps && gst_video_info_from_caps(&info, caps.get()) != FALSE)
    first = {info.width, info.height};
}

void set_property(GObject* object, guint id, const GValue* value, GParamSpec* spec) {
  const ObjectLock lock(object);
  Settings& settings = as_blur(object).settings;
  switch (id) {
    case kPropSigma:
      settings.sigma = g_value_get_double(value);
      break;
    case kPropSigmaY:
      settings.sigma_y = g_value_get_double(value);
      break;
    case kPropKernelSize:
      settings.kernel_size = g_value_get_int(value);
      break;
    case kPropRelativeSigma:
      settings.relative_sigma = g_value_get_double(value);
      break;
    case kPropBorder:
      settings.border = static_cast<blur::Border>(g_value_get_enum(value));
      break;
    case kPropRegions:
      settings.mask.set_regions(g_value_get_string(value));
      break;
    case kPropRegionsSize:
      settings.mask.set_regions_size(g_value_get_string(value));
      break;
    case kPropRoiType:
      settings.mask.set_roi_type(g_value_get_string(value));
      break;
    case kPropInvert:
      settings.invert = g_value_get_boolean(value) != FALSE;
      break;
    case kPropFill:
      settings.fill = static_cast<blur::Fill>(g_value_get_enum(value));
      break;
    case kPropFillColor:
      settings.fill_color = g_value_get_uint(value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

void get_property(GObject* object, guint id, GValue* value, GParamSpec* spec) {
  const Settings now = settings(object);
  switch (id) {
    case kPropSigma:
      return g_value_set_double(value, now.sigma);
    case kPropSigmaY:
      return g_value_set_double(value, now.sigma_y);
    case kPropKernelSize:
      return g_value_set_int(value, now.kernel_size);
    case kPropRelativeSigma:
      return g_value_set_double(value, now.relative_sigma);
    case kPropBorder:
      return g_value_set_enum(value, static_cast<int>(now.border));
    case kPropRegions:
      return g_value_set_string(value, now.mask.regions());
    case kPropRegionsSize:
      return g_value_set_string(value, now.mask.regions_size());
    case kPropRoiType:
      return g_value_set_string(value, now.mask.roi_type());
    case kPropInvert:
      return g_value_set_boolean(value, static_cast<gboolean>(now.invert));
    case kPropFill:
      return g_value_set_enum(value, static_cast<int>(now.fill));
    case kPropFillColor:
      return g_value_set_uint(value, now.fill_color);
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
  }
}

constexpr GEnumValue kBorders[] = {
    choice(blur::Border::kReflect101, "reflect101", "Mirrored about the edge pixel: dcb|abcd"),
    choice(blur::Border::kReflect, "reflect", "Mirrored about the edge: cba|abcd"),
    choice(blur::Border::kReplicate, "replicate", "The edge pixel repeated: aaa|abcd"),
    choice(blur::Border::kConstant, "constant", "Zero: 000|abcd"),
    {}};
constexpr GEnumValue kFills[] = {
    choice(blur::Fill::kBlur, "blur", "Blur"),
    choice(blur::Fill::kSolid, "solid", "Paint with fill-color, which cannot be undone"),
    {}};

void install_properties(GObjectClass* klass) {
  const Settings defaults;
  const auto install = [&](Property id, GParamSpec* spec) {
    g_object_class_install_property(klass, id, spec);
  };
  install(kPropSigma,
          g_param_spec_double("sigma", "Sigma",
                              "The blur's standard deviation in luma pixels; below 0 it sharpens",
                              blur::kMinSigma, blur::kMaxSigma, defaults.sigma, kLiveProperty));
  install(kPropSigmaY,
          g_param_spec_double("sigma-y", "Vertical sigma", "The same, vertically; 0 follows sigma",
                              blur::kMinSigma, blur::kMaxSigma, defaults.sigma_y, kLiveProperty));
  install(
      kPropKernelSize,
      g_param_spec_int("kernel-size", "Kernel size",
                       "Odd; 0 derives it from sigma. With sigma=0, OpenCV's kernel of this size",
                       0, blur::kMaxKernelSize, defaults.kernel_size, kLiveStepProperty));
  install(kPropRelativeSigma,
          g_param_spec_double("relative-sigma", "Relative sigma",
                              "Above 0, each region's sigma is this fraction of its shorter side",
                              0, 10, defaults.relative_sigma, kLiveProperty));
  install(kPropBorder,
          g_param_spec_enum("border", "Border", "What lies outside the frame",
                            g_enum_register_static("GstCudaGaussianBlurBorder", kBorders),
                            static_cast<int>(defaults.border), kLiveProperty));
  install(kPropRegions,
          g_param_spec_string(
              "regions", "Regions",
              "Treat only these: x,y,w,h rectangles or x,y,x,y,x,y,... polygons, joined by ;",
              nullptr, kLiveStepProperty));
  install(kPropRegionsSize,
          g_param_spec_string(
              "regions-size", "Regions size",
              "WxH: the frame size that regions was drawn for; unset, the first frame's", nullptr,
              kLiveStepProperty));
  install(
      kPropRoiType,
      g_param_spec_string(
          "roi-type", "ROI type",
          "Also treat each frame's regions of interest of these types, joined by commas; * is any",
          nullptr, kLiveStepProperty));
  install(kPropInvert,
          g_param_spec_boolean("invert", "Invert", "Treat everything outside the regions instead",
                               static_cast<gboolean>(defaults.invert), kLiveProperty));
  install(kPropFill, g_param_spec_enum("fill", "Fill", "How to treat the regions",
                                       g_enum_register_static("GstCudaGaussianBlurFill", kFills),
                                       static_cast<int>(defaults.fill), kLiveProperty));
  install(kPropFillColor,
          g_param_spec_uint("fill-color", "Fill color", "For fill=solid: big-endian ARGB", 0,
                            G_MAXUINT32, defaults.fill_color, kLiveProperty));
}

}  // namespace

static void blur_element_class_init(GstCudaGaussianBlurClass* klass) {
  GST_DEBUG_CATEGORY_INIT(blur_debug, "cudagaussianblur", 0, "Gaussian blur");
  G_OBJECT_CLASS(klass)->set_property = set_property;
  G_OBJECT_CLASS(klass)->get_property = get_property;
  G_OBJECT_CLASS(klass)->finalize = [](GObject* object) {
    std::destroy_at(&as_blur(object).settings);
    std::destroy_at(&as_blur(object).frame_settings);
    G_OBJECT_CLASS(blur_element_parent_class)->finalize(object);
  };
  install_properties(G_OBJECT_CLASS(klass));
  add_video_pads(GST_ELEMENT_CLASS(klass));
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "Gaussian blur", "Filter/Effect/Video",
      "Blurs, sharpens or hides a picture or regions of it, on an NVIDIA GPU or the CPU",
      "The gst-cudafilters authors");
  GST_BASE_TRANSFORM_CLASS(klass)->start = start;
  GST_BASE_TRANSFORM_CLASS(klass)->before_transform = before_transform;
  klass->parent_class.make_processor = [](GstCudaFiltersBase* filter,
                                          const Setup& setup) -> std::unique_ptr<Processor> {
    return std::make_unique<BlurProcessor>(filter, setup);
  };
  klass->parent_class.is_identity = [](GstCudaFiltersBase* filter) {
    const Settings now = settings(filter);
    return now.is_identity() && now.mistake() == nullptr;
  };
}

static void blur_element_init(GstCudaGaussianBlur* self) {
  std::construct_at(&self->settings);
  std::construct_at(&self->frame_settings);
}

}  // namespace cudafilters

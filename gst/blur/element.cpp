#include "gst/blur/element.h"

#include "gst/base/colour.h"
#include "gst/base/filter.h"
#include "gst/blur/mask.h"
#include "kernels/blur/blur.h"

GST_DEBUG_CATEGORY_STATIC(blur_debug);
#define GST_CAT_DEFAULT blur_debug

namespace cudafilters {
namespace {

struct Settings : blur::Params {
  MaskSettings mask;
  guint32 fill_color = 0xff000000;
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

bool take_settings(GstCudaFiltersBase* filter) {
  Settings& now = as_blur(filter).frame_settings;
  {
    const ObjectLock lock(filter);
    now = as_blur(filter).settings;
  }
  if (now.kernel_size > 0 && now.kernel_size % 2 == 0)
    throw Error("kernel-size is even. Make it odd, or 0 to derive it from sigma.");
  if (const char* mistake = now.mask.mistake()) throw Error(mistake);
  return now.is_identity();
}

class BlurProcessor final : public Processor {
 public:
  BlurProcessor(GstCudaFiltersBase* element, const Setup& setup)
      : element_(element),
        info_(setup.info),
        blurrer_(blur::make_blurrer(frame(), setup.field, setup.backend)) {
    GST_DEBUG_OBJECT(element_, "setting up for %dx%d", info_.width, info_.height);
  }

  void process(const Task& task) override {
    Settings& now = as_blur(element_).frame_settings;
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
  as_blur(transform).first_frame = {};
  return base_class().start(transform);
}

void before_transform(GstBaseTransform* transform, GstBuffer* buffer) {
  base_class().before_transform(transform, buffer);

  // Frames that pass through count too, so this cannot be left to the processor.
  Size& first = as_blur(transform).first_frame;
  if (first.width > 0) return;
  const Owned<GstCaps> caps(gst_pad_get_current_caps(transform->sinkpad));
  GstVideoInfo info;
  if (caps && gst_video_info_from_caps(&info, caps.get()) != FALSE)
    first = {info.width, info.height};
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
  const PropertiesIn<Settings> own(
      klass, [](gpointer self) -> auto& { return as_blur(self).settings; });
  const PropertiesIn<MaskSettings> mask = own.within(&Settings::mask);
  own.add({"sigma", "Sigma", "The blur's standard deviation in luma pixels; below 0 it sharpens"},
          &Settings::sigma, blur::kMinSigma, blur::kMaxSigma);
  own.add({"sigma-y", "Vertical sigma", "The same, vertically; 0 follows sigma"},
          &Settings::sigma_y, blur::kMinSigma, blur::kMaxSigma);
  own.add({"kernel-size", "Kernel size",
           "Odd; 0 derives it from sigma. With sigma=0, OpenCV's kernel of this size",
           kLiveStepProperty},
          &Settings::kernel_size, 0, blur::kMaxKernelSize);
  own.add({"relative-sigma", "Relative sigma",
           "Above 0, each region's sigma is this fraction of its shorter side"},
          &Settings::relative_sigma, 0, 10);
  own.add({"border", "Border", "What lies outside the frame"}, &Settings::border,
          g_enum_register_static("GstCudaGaussianBlurBorder", kBorders));
  mask.add_text({"regions", "Regions",
                 "Treat only these: x,y,w,h rectangles or x,y,x,y,x,y,... polygons, joined by ;",
                 kLiveStepProperty},
                &MaskSettings::set_regions, &MaskSettings::regions);
  mask.add_text({"regions-size", "Regions size",
                 "WxH: the frame size that regions was drawn for; unset, the first frame's",
                 kLiveStepProperty},
                &MaskSettings::set_regions_size, &MaskSettings::regions_size);
  mask.add_text(
      {"roi-type", "ROI type",
       "Also treat each frame's regions of interest of these types, joined by commas; * is any",
       kLiveStepProperty},
      &MaskSettings::set_roi_type, &MaskSettings::roi_type);
  own.add({"invert", "Invert", "Treat everything outside the regions instead"}, &Settings::invert);
  own.add({"fill", "Fill", "How to treat the regions"}, &Settings::fill,
          g_enum_register_static("GstCudaGaussianBlurFill", kFills));
  own.add({"fill-color", "Fill color", "For fill=solid: big-endian ARGB"}, &Settings::fill_color, 0,
          G_MAXUINT32);
}

}  // namespace

static void blur_element_class_init(GstCudaGaussianBlurClass* klass) {
  GST_DEBUG_CATEGORY_INIT(blur_debug, "cudagaussianblur", 0, "Gaussian blur");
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
  klass->parent_class.take_settings = take_settings;
}

static void blur_element_init(GstCudaGaussianBlur* self) {
  std::construct_at(&self->settings);
  std::construct_at(&self->frame_settings);
}

}  // namespace cudafilters

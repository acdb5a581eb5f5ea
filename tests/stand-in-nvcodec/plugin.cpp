// Decoders, encoders and a scaler with nvcodec's names, for the fake driver. They do the work in
// software, but give and take only CUDAMemory on their own GPU.
//
// STAND_IN_FAULT=dec, enc or scale makes those fail, as NVENC does when it has no session left.
// With STAND_IN_IS_SILENT they post no message then, as nvcodec mostly does not. STAND_IN_FAULT_AT
// is the number of the frame that fails, which is otherwise the first. STAND_IN_FAULT=exit leaves
// an exit handler that crashes, and =hang a decoder that never stops.
//
// The encoders have the properties of the nvcodec whose minor version is in STAND_IN_VERSION, or
// else of 1.28. STAND_IN_LACKS names one to leave out. They print what they are set to, and when
// they hold a session. STAND_IN_HAS_NO_NVENC leaves them out, and needs a registry of its own.
#include <gst/gl/gl.h>
#include <gst/gst.h>

#include <cstdlib>
#include <string>

#include "tests/stand-in-nvcodec/encoder_properties.h"

namespace {

enum class Job { kDecode, kEncodeH264, kEncodeH265, kScale };

struct Kind {
  const char* name;
  guint gpu;
  Job job;

  [[nodiscard]] bool is_encoder() const {
    return job == Job::kEncodeH264 || job == Job::kEncodeH265;
  }
};

// As from GStreamer 1.24 on, the number in a name is a count: GPU 1 has no encoder here.
constexpr Kind kKinds[] = {{"nvh264dec", 0, Job::kDecode},
                           {"nvh264device1dec", 1, Job::kDecode},
                           {"nvh264device2dec", 2, Job::kDecode},
                           {"nvh264enc", 0, Job::kEncodeH264},
                           {"nvh264device1enc", 2, Job::kEncodeH264},
                           {"nvh265enc", 0, Job::kEncodeH265},
                           {"cudascale", 0, Job::kScale}};

struct StandInClass {
  GstBinClass parent_class;
  const Kind* kind;
};

const Kind& kind_of(gpointer object) {
  return *reinterpret_cast<StandInClass*>(G_OBJECT_GET_CLASS(object))->kind;
}

std::string description(const Kind& kind) {
  const bool fails = g_strcmp0(g_getenv("STAND_IN_FAULT"), kind.is_encoder()         ? "enc"
                                                           : kind.job == Job::kScale ? "scale"
                                                                                     : "dec") == 0;
  const char* frame = g_getenv("STAND_IN_FAULT_AT");
  const std::string fault =
      "error-after=" + std::to_string(frame != nullptr ? std::stoi(frame) : 1);
  const std::string first = "identity " + (fails ? fault : "") + " ! ";
  const std::string on_gpu = "video/x-raw(memory:CUDAMemory), format=NV12 ! ";
  const std::string copy =
      "cudagaussianblur sigma=0 backend=cpu cuda-device-id=" + std::to_string(kind.gpu) + " ! ";
  if (kind.job == Job::kScale)
    return first + on_gpu + copy + "video/x-raw ! videoscale ! " + copy + on_gpu + "identity";
  if (kind.job == Job::kEncodeH265) {
    return first + on_gpu + copy +
           "videoconvert ! x265enc tune=zerolatency speed-preset=ultrafast "
           "option-string=open-gop=0";
  }
  // Like nvcodec, it gives Baseline unless the caps ask for more.
  const std::string encoder =
      "x264enc tune=zerolatency speed-preset=superfast ! capsfilter caps=\"video/x-h264, "
      "profile=(string){ constrained-baseline, main, high }\"";
  // Like nvcodec, it says that a stream has limited range unless its caps say otherwise.
  const std::string decoder = "avdec_h264 ! capssetter caps=video/x-raw,colorimetry=bt601";
  return kind.is_encoder() ? first + on_gpu + copy + encoder
                           : first + decoder + " ! videoconvert ! " + copy + on_gpu + "identity";
}

// As nvcodec's do, whether or not anything is shown.
void open_display() {
  GstGLDisplay* display = gst_gl_display_new();
  g_printerr("a display of type %s\n", G_OBJECT_TYPE_NAME(display));
  gst_object_unref(display);
}

void constructed(GObject* object) {
  open_display();
  if (g_strcmp0(g_getenv("STAND_IN_FAULT"), "exit") == 0) std::atexit(std::abort);
  GstElement* inner =
      gst_parse_bin_from_description(description(kind_of(object)).c_str(), TRUE, nullptr);
  gst_bin_add(GST_BIN(object), inner);
  for (const char* name : {"sink", "src"}) {
    g_autoptr(GstPad) target = gst_element_get_static_pad(inner, name);
    gst_element_add_pad(GST_ELEMENT(object), gst_ghost_pad_new(name, target));
  }
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  if (kind_of(element).is_encoder()) {
    if (transition == GST_STATE_CHANGE_NULL_TO_READY) g_printerr("an NVENC session opens\n");
    if (transition == GST_STATE_CHANGE_READY_TO_NULL) g_printerr("an NVENC session closes\n");
  } else if (transition == GST_STATE_CHANGE_PAUSED_TO_READY &&
             g_strcmp0(g_getenv("STAND_IN_FAULT"), "hang") == 0) {
    g_printerr("the decoder hangs\n");
    g_usleep(G_MAXINT);
  }
  return GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_BIN))->change_state(element, transition);
}

void class_init(gpointer klass, gpointer kind) {
  static_cast<StandInClass*>(klass)->kind = static_cast<const Kind*>(kind);
  G_OBJECT_CLASS(klass)->constructed = constructed;
  if (g_getenv("STAND_IN_IS_SILENT") != nullptr) {
    GST_ELEMENT_CLASS(klass)->post_message = [](GstElement* element,
                                                GstMessage* message) -> gboolean {
      if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR)
        return GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_BIN))->post_message(element, message);
      gst_message_unref(message);
      return TRUE;
    };
  }
  G_OBJECT_CLASS(klass)->get_property = [](GObject* object, guint, GValue* value, GParamSpec*) {
    g_value_set_uint(value, kind_of(object).gpu);
  };
  g_object_class_install_property(
      G_OBJECT_CLASS(klass), 1,
      g_param_spec_uint("cuda-device-id", "GPU", "GPU", 0, G_MAXINT, 0, G_PARAM_READABLE));
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  if (static_cast<const Kind*>(kind)->is_encoder())
    install_encoder_properties(G_OBJECT_CLASS(klass));
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Stand-in", "Hardware",
                                        "For tests", "The gst-cudafilters authors");
}

gboolean plugin_init(GstPlugin* plugin) {
  for (const Kind& kind : kKinds) {
    if (kind.is_encoder() && g_getenv("STAND_IN_HAS_NO_NVENC") != nullptr) continue;
    GTypeInfo info{};
    info.class_size = sizeof(StandInClass);
    info.class_init = class_init;
    info.class_data = &kind;
    info.instance_size = sizeof(GstBin);
    const std::string type_name = std::string("StandIn-") + kind.name;
    gst_element_register(plugin, kind.name, GST_RANK_NONE,
                         g_type_register_static(GST_TYPE_BIN, type_name.c_str(), &info, {}));
  }
  return TRUE;
}

}  // namespace

#define PACKAGE "gst-cudafilters"
GST_PLUGIN_DEFINE(1, 22, standinnvcodec, "Stand-ins for nvcodec", plugin_init, "0", "MIT/X11",
                  PACKAGE, "Unknown package origin")

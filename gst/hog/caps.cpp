#include "gst/hog/caps.h"

#include "gst/hog/settings.h"

namespace cudafilters::hog {
namespace {

template <typename Finish>
Owned<GstCaps> translate(const GstCaps* caps, const char* from, const char* to,
                         const Finish& finish) {
  Owned<GstCaps> result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); i++) {
    const GstStructure* source = gst_caps_get_structure(caps, i);
    if (gst_structure_has_name(source, from) == FALSE) continue;
    GstStructure* structure = gst_structure_new_empty(to);
    for (const char* field : {"width", "height", "framerate"}) {
      if (const GValue* value = gst_structure_get_value(source, field))
        gst_structure_set_value(structure, field, value);
    }
    finish(structure);
    result.reset(gst_caps_merge_structure(result.release(), structure));
  }
  return result;
}

}  // namespace

void set_descriptor_fields(GstStructure* structure, const Params& params, Size frame) {
  const Size blocks = params.blocks(frame);
  gst_structure_set(structure, "variant", G_TYPE_STRING, nick_of(params.variant), nullptr);
  for (const auto& [name, value] : {std::pair{"blocks-x", blocks.width},
                                    {"blocks-y", blocks.height},
                                    {"block-size", params.block.width},
                                    {"block-size-y", params.block.height},
                                    {"bins", params.bins},
                                    {"width", frame.width},
                                    {"height", frame.height}}) {
    gst_structure_set(structure, name, G_TYPE_INT, value, nullptr);
  }
}

Owned<GstCaps> descriptors_from(const GstCaps* caps, const Params* params) {
  return translate(caps, "video/x-raw", kDescriptorMediaType, [&](GstStructure* structure) {
    Size frame;
    if (params != nullptr && gst_structure_get_int(structure, "width", &frame.width) != FALSE &&
        gst_structure_get_int(structure, "height", &frame.height) != FALSE) {
      set_descriptor_fields(structure, *params, frame);
    }
  });
}

Owned<GstCaps> video_for(const GstCaps* caps) {
  Owned<GstCaps> video = translate(caps, kDescriptorMediaType, "video/x-raw", [](GstStructure*) {});
  gst_caps_set_features_simple(video.get(), gst_caps_features_new_any());
  return video;
}

}  // namespace cudafilters::hog

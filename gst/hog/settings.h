// cudahog's settings, and the properties that set them.
#pragma once

#include <memory>

#include "gst/base/properties.h"
#include "kernels/hog/hog.h"

namespace cudafilters::hog {

enum class Mode { kDetect, kCover };
enum class View { kNone, kGlyphs, kOverlay, kBoxes };

struct Settings {
  Params params;
  Search search;
  Mode mode = Mode::kDetect;
  Camera camera = Camera::kAuto;
  View view = View::kNone;
  bool attach_descriptor = true;
  bool post_messages = false;
  // Interned, so that a copy for each frame allocates nothing. 0 is unset.
  GQuark model_name = 0;
  GQuark label = 0;
  // Goes up whenever `model` is set, so that setting the same path again reads the file again.
  unsigned model_serial = 0;

  [[nodiscard]] GQuark effective_label() const;
};

// If there is a model, `params` holds the model's values in place of the properties'.
struct FrameSettings : Settings {
  std::shared_ptr<const Model> model;

  // 0 if there is no model, and so no boxes.
  [[nodiscard]] GQuark boxes_label() const { return model ? effective_label() : 0; }
};

void install_properties(const PropertyTable<Settings>& table);
const char* nick_of(Variant variant);

}  // namespace cudafilters::hog

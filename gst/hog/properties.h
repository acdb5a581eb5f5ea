// cudahog's properties, and what they come to once the model has been read.
#pragma once

#include <memory>

#include "gst/base/properties.h"
#include "kernels/hog/hog.h"

namespace cudafilters {

enum class HogView { kNone, kGlyphs, kOverlay, kBoxes };

struct HogSettings {
  hog::Params params;
  hog::Search search;
  HogView view = HogView::kNone;
  bool attach_descriptor = true;
  bool post_messages = false;
  // Interned, so that a copy for each frame allocates nothing. 0 is unset.
  GQuark model_name = 0;
  GQuark label = 0;
  // Counts the times that `model` was set, each of which reads the file anew.
  unsigned model_serial = 0;

  [[nodiscard]] GQuark effective_label() const;
};

void install_hog_properties(const PropertiesIn<HogSettings>& own);
const char* nick_of(hog::Variant variant);

// The settings for one frame. The model's params replace the properties'.
struct HogPlan : HogSettings {
  std::shared_ptr<const hog::Model> model;
};

}  // namespace cudafilters

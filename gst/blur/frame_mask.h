// Works out each frame's mask, from the drawn regions and the frame's boxes. Where it cannot tell
// what to hide, it hides more, and says why.
#pragma once

#include <gst/video/video.h>

#include "gst/blur/settings.h"
#include "gst/blur/warnings.h"

namespace cudafilters::blur {

class FrameMask {
 public:
  // `sink` is the element's pad.
  FrameMask(GstPad* sink, const GstVideoInfo& info, MaskWarnings& warnings);

  // Returns the frame's regions, which are valid until the next call. Null says that the whole
  // frame must be hidden, whether or not the mask is inverted.
  const Regions* collect(GstBuffer* buffer, const FrameSettings& settings);

 private:
  // What the placed regions depend on.
  struct Drawing {
    std::shared_ptr<const Regions> regions;
    Size size, shape;
    bool is_inverted = false;

    bool operator==(const Drawing&) const = default;
  };

  void place(const Drawing& drawing);
  bool are_boxes_lost(GstBuffer* buffer, const BoxTypes& types);
  void add_boxes(GstBuffer* buffer, const FrameSettings& settings);

  GstPad* sink_;
  Size frame_;
  double pixel_aspect_;
  MaskWarnings& warnings_;

  Drawing drawing_;
  Regions placed_;
  bool is_turned_ = false;
  std::vector<gconstpointer> seen_detectors_;  // whose marks have arrived
  Regions regions_;                            // a member, so that each frame reuses its memory
};

}  // namespace cudafilters::blur

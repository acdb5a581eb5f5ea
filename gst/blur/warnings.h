// What cudagaussianblur says about a mask that may not hide what it is meant to.
#pragma once

#include <gst/gst.h>

#include <string>

namespace cudafilters::blur {

// The processors come and go with the caps, so this belongs to the element.
class MaskWarnings {
 public:
  explicit MaskWarnings(GstElement* element) : element_(element) {}

  // These two warn when the text is not empty and is not the last one.
  void report_empty_region(const std::string& text);
  void report_reshaping(const std::string& text);
  // These three warn once, since their cause may come and go with every frame.
  void report_lost_boxes(GQuark label);
  void report_missing_model();
  void report_unmatched_box(GQuark type, const char* wanted);

  // A box or a detector of a wanted type is there. Boxes of other types are then no sign of a
  // mistake.
  void note_match() { expects_match_ = false; }
  // roi-type has changed.
  void expect_match() { expects_match_ = true; }

 private:
  GstElement* element_;
  std::string empty_region_, reshaping_;
  bool has_lost_boxes_ = false;
  bool expects_match_ = true;
};

}  // namespace cudafilters::blur

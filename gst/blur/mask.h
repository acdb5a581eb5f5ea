// Where cudagaussianblur's regions come from: its text properties, and each frame's metas.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

#include "kernels/blur/regions.h"

namespace cudafilters::blur {

// Text is parsed when it is set. A property setter cannot fail, so a syntax error is kept for
// check().
class MaskSettings {
 public:
  // A null text unsets the property.
  void set_regions(const char* text);
  void set_regions_size(const char* text);
  void set_roi_type(const char* text);

  [[nodiscard]] const char* regions() const { return text_of(regions_); }
  [[nodiscard]] const char* regions_size() const { return text_of(size_); }
  [[nodiscard]] const char* roi_type() const { return text_of(roi_types_); }

  // Throws Error if any of the texts did not parse.
  void check() const;
  [[nodiscard]] bool is_whole_frame() const { return !regions_ && !roi_types_; }

  // Replaces `regions` with those of this buffer, scaled to a frame of size `frame`.
  void collect(GstBuffer* buffer, Size frame, Size first_frame, Regions& regions) const;

 private:
  template <typename Value>
  struct Parsed {
    std::string text, error;
    Value value;
  };

  template <typename Value>
  static std::shared_ptr<const Parsed<Value>> parse(const char* text,
                                                    Value (*parser)(std::string_view));
  template <typename Pointer>
  static const char* text_of(const Pointer& parsed) {
    return parsed ? parsed->text.c_str() : nullptr;
  }

  // Shared, so that a copy for each frame allocates nothing.
  std::shared_ptr<const Parsed<Regions>> regions_;
  std::shared_ptr<const Parsed<Size>> size_;
  std::shared_ptr<const Parsed<std::vector<GQuark>>> roi_types_;
};

}  // namespace cudafilters::blur

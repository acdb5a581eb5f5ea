// Where cudagaussianblur's regions come from: its text properties, and each frame's metas.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

#include "kernels/blur/regions.h"

namespace cudafilters {

// Text is parsed when it is set. A mistake is kept, since only the stream can report it.
class MaskSettings {
 public:
  // Null unsets each.
  void set_regions(const char* text);
  void set_regions_size(const char* text);
  void set_roi_type(const char* text);

  [[nodiscard]] const char* regions() const { return text_of(regions_); }
  [[nodiscard]] const char* regions_size() const { return text_of(size_); }
  [[nodiscard]] const char* roi_type() const { return text_of(roi_types_); }

  // The message for the user, or null.
  [[nodiscard]] const char* mistake() const;
  [[nodiscard]] bool is_whole_frame() const { return !regions_ && !roi_types_; }

  // Replaces `regions` with this frame's, in its pixels.
  void collect(GstBuffer* buffer, Size frame, Size first_frame, blur::Regions& regions) const;

 private:
  template <typename Value>
  struct Parsed {
    std::string text, mistake;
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
  std::shared_ptr<const Parsed<blur::Regions>> regions_;
  std::shared_ptr<const Parsed<Size>> size_;
  std::shared_ptr<const Parsed<std::vector<GQuark>>> roi_types_;
};

}  // namespace cudafilters

// cudagaussianblur's text properties, which say what its mask is made of.
#pragma once

#include <gst/gst.h>

#include <memory>
#include <string>

#include "kernels/blur/regions.h"

namespace cudafilters::blur {

// The types of box that are masked. Letter case does not matter, and * stands for any.
class BoxTypes {
 public:
  static BoxTypes parse(std::string_view text);

  [[nodiscard]] bool contains(GQuark type) const;

 private:
  std::vector<std::string> folded_names_;
};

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

  // Each is null if its property is unset, and is another object each time that it is set.
  [[nodiscard]] std::shared_ptr<const Regions> drawn() const { return value_of(regions_); }
  [[nodiscard]] std::shared_ptr<const DrawnFor> drawn_for() const { return value_of(size_); }
  [[nodiscard]] std::shared_ptr<const BoxTypes> box_types() const { return value_of(roi_types_); }

 private:
  template <typename Value>
  struct Parsed {
    std::string text, error;
    Value value;
  };
  // Shared, so that a copy for each frame allocates nothing.
  template <typename Value>
  using Property = std::shared_ptr<const Parsed<Value>>;

  template <typename Value>
  static Property<Value> parse(const char* text, Value (*parser)(std::string_view));
  template <typename Value>
  static const char* text_of(const Property<Value>& parsed) {
    return parsed ? parsed->text.c_str() : nullptr;
  }
  template <typename Value>
  static std::shared_ptr<const Value> value_of(const Property<Value>& parsed) {
    return {parsed, parsed ? &parsed->value : nullptr};
  }

  Property<Regions> regions_;
  Property<DrawnFor> size_;
  Property<BoxTypes> roi_types_;
};

}  // namespace cudafilters::blur

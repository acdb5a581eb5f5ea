#pragma once

#include <memory>

#include "kernels/core/backend.h"
#include "tests/support/picture.h"

namespace cudafilters::test {

// A copy of a picture's bytes, padding included, in a back end's memory.
class Resident {
 public:
  Resident(const Picture& picture, Backend::Kind kind);
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;

  [[nodiscard]] Image image() const { return image_; }
  [[nodiscard]] Picture fetch() const;

 private:
  Picture picture_;
  std::shared_ptr<uint8_t> on_device_;
  Image image_;
};

// The same for floats.
class ResidentFloats {
 public:
  ResidentFloats(std::vector<float> values, Backend::Kind kind);
  ResidentFloats(size_t count, float fill, Backend::Kind kind)
      : ResidentFloats(std::vector<float>(count, fill), kind) {}

  [[nodiscard]] float* data() { return on_device_ ? on_device_.get() : values_.data(); }
  const std::vector<float>& fetch();

 private:
  std::vector<float> values_;
  std::shared_ptr<float> on_device_;
};

}  // namespace cudafilters::test

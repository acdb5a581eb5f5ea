// Treats the masked part of one surface.
#pragma once

#include "kernels/blur/engine.h"

namespace cudafilters::blur {

// Where a surface lies in an image, and what its pixels stand for in the frame.
struct Placement {
  std::array<int, Surface::kMaxChannels> planes{};  // the image's plane for each channel
  int channels = 0;
  Size subsampling{1, 1};
  Field field = Field::kFrame;
};

// Planes whose samples interleave make one surface.
std::vector<Placement> find_surfaces(const Image& image, Field field);

class Painter {
 public:
  Painter(const Placement& placement, std::unique_ptr<Engine> engine)
      : placement_(placement), engine_(std::move(engine)) {}

  void begin(const Image& in, const Image& out, Stream stream);
  void copy_all();
  // `mask` is in the frame's luma pixels. A pixel is treated if any of its luma is.
  void treat(const Params& params, std::span<const Rect> mask);

 private:
  struct Scratch {
    std::shared_ptr<uint8_t> memory;
    Surface surface;
  };

  [[nodiscard]] Surface surface_of(const Image& image) const;
  [[nodiscard]] Rect all() const { return {0, 0, in_.width, in_.height}; }
  void project(std::span<const Rect> mask);
  const Surface& dense(Scratch& scratch);
  const Surface& dense_input();
  void fill(const Params& params);
  void blur(const Params& params);
  [[nodiscard]] double cost_of(Rect window) const;

  Placement placement_;
  std::unique_ptr<Engine> engine_;
  Filter filter_;
  std::vector<Rect> rects_;
  Scratch unpacked_, blurred_;

  // For the current frame.
  Surface in_, out_;
  Stream stream_ = nullptr;
  bool is_unpacked_ = false;
};

}  // namespace cudafilters::blur

// Finds what differs from the background, whatever its shape, and decides when to trust that.
#pragma once

#include "kernels/hog/cover/absorber.h"
#include "kernels/hog/hog.h"

namespace cudafilters::hog::cover {

// All boxes here are in the cells of the frame's thumbnail.
class Foreground {
 public:
  explicit Foreground(Size cells);

  // `tracked` are the previous frame's tracks. What lies in one never becomes background.
  void update(const Thumbnail& frame, float elapsed, Camera camera, std::span<const Box> tracked);
  // Makes the next frame a first one.
  void reset();

  // Whether the background is old enough that a person would have stood out from it.
  [[nodiscard]] bool is_settled() const;
  // These boxes hold the foreground. There are none while the camera counts as moving.
  [[nodiscard]] std::span<const Box> boxes() const { return boxes_; }
  // How far the whole picture has moved since the previous frame.
  [[nodiscard]] Shift camera_step() const { return camera_step_; }
  // The share of the box that is foreground.
  [[nodiscard]] float share_of(const Box& box) const;

 private:
  bool should_restart(float elapsed, Camera camera);
  void restart(const Thumbnail& frame);
  void hold_cells(float elapsed);
  void add_boxes(Blob blob);

  Workspace workspace_{Backend::Kind::kCpu};
  Background background_;
  Absorber absorber_;
  BlobFinder blob_finder_;
  Alignment alignment_;
  Shift camera_step_;
  std::vector<Box> boxes_;
  // The cells that differ; those without the specks; with the recent ones; and grown.
  Mask differs_, found_, held_, covered_;

  // History.
  std::optional<float> age_;  // of the background, if there is one
  float lost_time_ = 0;
  bool is_camera_moving_ = false;
  Table<float> clear_times_;  // since each cell was last foreground
};

}  // namespace cudafilters::hog::cover

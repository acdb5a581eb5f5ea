// Measures how far the whole picture has moved from the background, by Lucas and Kanade's method in
// each tile, and the median over the tiles.
#pragma once

#include <vector>

#include "kernels/core/image.h"
#include "kernels/core/table.h"

namespace cudafilters::hog::cover {

// In cells.
struct Shift {
  float x = 0, y = 0;

  Shift operator+(Shift other) const { return {x + other.x, y + other.y}; }
  Shift operator-(Shift other) const { return {x - other.x, y - other.y}; }
  [[nodiscard]] float length() const;
};

// Sets out(x, y) to in(x + shift.x, y + shift.y), bilinearly. The edge of `in` is repeated.
void resample(const Table<float>& in, Shift shift, const Table<float>& out);

struct Registration {
  Shift shift;
  // From 0 to 1: how well the tiles agree with the background before that shift.
  float agreement = 1;
};

class Registrar {
 public:
  explicit Registrar(Size thumbnail);

  // The shift is right only up to about a cell.
  Registration compare(const Table<float>& background, const Table<float>& frame);

 private:
  std::vector<Shift> shifts_;
};

}  // namespace cudafilters::hog::cover

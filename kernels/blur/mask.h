// Regions, turned into the rectangles of pixels that they cover.
#pragma once

#include <vector>

#include "kernels/blur/border.h"
#include "kernels/blur/regions.h"

namespace cudafilters::blur {

// Sweeps down the frame, in one step over rows in which no edge slopes. It keeps its memory.
class Rasteriser {
 public:
  // Appends disjoint rectangles that cover regions `first` up to `end`, or else all but them.
  void cover(const Regions& regions, int first, int end, Size frame, bool invert,
             std::vector<Rect>& rects);

 private:
  struct Edge {
    Point from, to;   // downwards
    int top, bottom;  // the rows whose centres it passes
    int region;
    int winding;
    int column;  // the first whose centre is not left of it, in the current row
  };

  void find_edges(const Regions& regions, int first, int end, int height);
  // Returns the next row in which the active edges differ or move.
  int move_to(int row, Size frame);
  void add_band(int top, int bottom, int width, bool invert, std::vector<Rect>& rects);

  std::vector<Edge> waiting_, active_;
  std::vector<int> windings_;
  // The rectangles that reach the last band and this one, from left to right.
  std::vector<size_t> above_, here_;
};

}  // namespace cudafilters::blur

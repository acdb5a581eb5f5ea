// Regions, turned into the rectangles of pixels that they cover.
#pragma once

#include <vector>

#include "kernels/blur/border.h"
#include "kernels/blur/regions.h"

namespace cudafilters::blur {

// A scanline rasteriser with the non-zero winding rule. It takes rows in which every edge is
// vertical in one step, and reuses its memory between calls.
class Rasteriser {
 public:
  // Appends disjoint rectangles that cover regions `first` up to `end`, or with `invert`, the rest
  // of the frame.
  void cover(const Regions& regions, int first, int end, Size frame, bool invert,
             std::vector<Rect>& rects);

 private:
  struct Edge {
    Point from, to;   // `from` is the upper end
    int top, bottom;  // the rows whose centres it passes
    int region;
    int winding;
    int column;  // the first pixel of the current row whose centre is not left of the edge
  };

  void find_edges(const Regions& regions, int first, int end, int height);
  // Updates the active edges for `row`. Returns the next row in which one of them starts, ends or
  // moves.
  int move_to(int row, Size frame);
  void add_band(int top, int bottom, int width, bool invert, std::vector<Rect>& rects);

  std::vector<Edge> waiting_, active_;
  std::vector<int> windings_;
  // The indices of the rectangles in the previous band and in the current one, from left to right.
  std::vector<size_t> above_, here_;
};

}  // namespace cudafilters::blur

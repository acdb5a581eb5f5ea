// Packed 4:2:2 has gaps between each component's samples, which the filters do not allow. So it is
// blurred in a copy that has none.
#pragma once

#include "kernels/core/executor.h"
#include "kernels/core/image.h"
#include "kernels/core/workspace.h"

namespace cudafilters::blur {

bool is_packed(const Image& image);

// A plane of luma and one of chroma pairs, for packed images of one shape.
class Unpacked {
 public:
  Unpacked(const Image& shape, Executor& executor, Workspace& workspace);

  [[nodiscard]] const Image& image() const { return image_; }
  void read(const Image& packed) const;
  void write(const Image& packed) const;

 private:
  Executor& executor_;
  Image image_;
};

}  // namespace cudafilters::blur

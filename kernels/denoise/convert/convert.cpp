#include "kernels/denoise/convert/convert.h"

#include "kernels/core/trace.h"
#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/convert/write.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::convert {

void read(Executor& executor, const Layout& layout, const Image& in, const float* sigmas,
          const Planes& out) {
  const TraceRange range("convert");
  for_each(executor, layout.all_tiles(), ReadImage{in, sigmas, out});
}

void write(Executor& executor, const Layout& layout, const Image& in, const Planes& noisy,
           const Planes& clean, const float* sigmas, View view, const Image& out) {
  const TraceRange range("write");
  Range tiles = layout.all_tiles();
  if (!in.planes[Image::kAlpha].empty()) tiles.depth = Image::kAlpha + 1;
  for_each(executor, tiles, WriteImage{in, noisy, clean, sigmas, view, out});
}

}  // namespace cudafilters::denoise::convert

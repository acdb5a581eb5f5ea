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

void write(Executor& executor, const Layout& layout, const Planes& noisy, const Planes& clean,
           const Output& output) {
  const TraceRange range("write");
  Range tiles = layout.all_tiles();
  if (!output.in.planes[Image::kAlpha].empty()) tiles.depth = Image::kAlpha + 1;
  for_each(executor, tiles, WriteImage{noisy, clean, {output}});
}

}  // namespace cudafilters::denoise::convert

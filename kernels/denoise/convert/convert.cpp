#include "kernels/denoise/convert/convert.h"

#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/convert/write.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::convert {

void read(Executor& executor, const Layout& layout, const Image& in, const FrameNoise& noise,
          const Planes& out) {
  for_each(executor, layout.all_tiles(), ReadImage{in, noise.profiles, out});
}

void write(Executor& executor, const Layout& layout, const Image& in, const Planes& noisy,
           const Planes& clean, const FrameNoise& noise, View view, const Image& out) {
  Range tiles = layout.all_tiles();
  if (!in.planes[Image::kAlpha].empty()) tiles.depth = Image::kAlpha + 1;
  for_each(executor, tiles, WriteImage{in, noisy, clean, noise.profiles, view, out});
}

}  // namespace cudafilters::denoise::convert

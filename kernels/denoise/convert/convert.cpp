#include "kernels/denoise/convert/convert.h"

#include "kernels/denoise/convert/read.h"
#include "kernels/denoise/convert/write.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::denoise::convert {
namespace {

Range tiles_of(const Planes& planes) {
  return {planes[0].width / kTile, planes[0].height / kTile, planes[1].empty() ? 1 : kMaxChannels,
          planes[1].width / kTile, planes[1].height / kTile};
}

}  // namespace

void read(Executor& executor, const Image& in, const FrameNoise& noise, const Planes& out) {
  for_each(executor, tiles_of(out), ReadImage{in, noise.profiles, out});
}

void write(Executor& executor, const Image& in, const Planes& noisy, const Planes& clean,
           const FrameNoise& noise, View view, const Image& out) {
  Range tiles = tiles_of(noisy);
  if (!in.planes[Image::kAlpha].empty()) tiles.depth = Image::kAlpha + 1;
  for_each(executor, tiles, WriteImage{in, noisy, clean, noise.profiles, view, out});
}

}  // namespace cudafilters::denoise::convert

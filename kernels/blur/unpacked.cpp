#include "kernels/blur/unpacked.h"

#include "kernels/blur/packing.h"

// This must be the last include: it compiles this file again for each instruction set.
#include "kernels/core/for_each.h"

namespace cudafilters::blur {
namespace {

// The two chroma planes as one surface.
draw::Surface chroma_of(const Image& image) {
  const bool is_u_first = image.planes[1].data < image.planes[2].data;
  return draw::Placement{{is_u_first ? 1 : 2}, 2}.surface_of(image);
}

template <bool kPacks>
void move(Executor& executor, const Image& packed, const Image& planar) {
  const draw::Placement luma{{0}, 1};
  const MovePacked<kPacks> kernel{luma.surface_of(packed), chroma_of(packed),
                                  luma.surface_of(planar), chroma_of(planar)};
  for_each(executor, {ceil_div(kernel.chroma.row_samples(), kernel.kRun), kernel.luma.height},
           kernel);
}

}  // namespace

bool is_packed(const Image& image) {
  return image.colour == Colour::kYuv && image.planes[0].step != image.planes[1].step &&
         image.planes[0].step > image.sample.bytes();
}

Unpacked::Unpacked(const Image& shape, Executor& executor, Workspace& workspace)
    : executor_(executor), image_(shape) {
  constexpr int kRowAlignment = 128;
  const size_t stride = round_up(chroma_of(shape).row_samples(), kRowAlignment);
  uint8_t* luma = nullptr;
  uint8_t* chroma = nullptr;
  workspace.allocate(executor.stream(), [&](Workspace::Arenas& arenas) {
    luma = arenas.scratch.array<uint8_t>(stride * shape.planes[0].height);
    chroma = arenas.scratch.array<uint8_t>(stride * shape.planes[0].height);
  });
  for (int i = 0; i < 3; i++) {
    Plane& plane = image_.planes[i];
    plane.data = i == 0 ? luma : chroma + (plane.data == chroma_of(shape).data ? 0 : 1);
    plane.stride = static_cast<ptrdiff_t>(stride);
    plane.step /= 2;
  }
}

void Unpacked::read(const Image& packed) const { move<false>(executor_, packed, image_); }

void Unpacked::write(const Image& packed) const { move<true>(executor_, packed, image_); }

}  // namespace cudafilters::blur

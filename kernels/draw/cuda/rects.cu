// Copies or fills a list of rectangles. The list travels in the kernel's arguments, so nothing is
// uploaded or waited for. Each rectangle has its own blocks, and a thread takes 16 bytes of a row.
// Samples with gaps between them must move one at a time. For those, the lanes of a warp take
// neighbouring samples, so that their accesses coalesce.
#include "kernels/core/cuda/launch.cuh"
#include "kernels/draw/rects.h"

namespace cudafilters::draw::cuda {
namespace {

constexpr int kChunk = 16;  // bytes, without the gaps
constexpr int kThreads = 256;
constexpr int kChunksPerThread = 2;
constexpr int kMaxRects = 256;

// A rectangle, packed to fit the arguments, and the first of the blocks that work on it.
struct Piece {
  uint16_t left, top, right, bottom;
  int first_block;
};
static_assert(kMaxImageSide <= UINT16_MAX);

struct Arguments {
  Surface in;  // with no data, `pattern` is the source
  Surface out;
  // The fill colour, repeated. Three chunks hold a whole number of pixels for any channel count.
  uint4 pattern[3];
  int count;
  Piece pieces[kMaxRects];
};
static_assert(sizeof(Arguments) <= 4096);

// A rectangle's range of bytes in a row, not counting the gaps between samples.
struct Bytes {
  int first, end;

  HOST_DEVICE Bytes(const Piece& piece, const Surface& surface)
      : first(piece.left * surface.channels * surface.sample.bytes()),
        end(piece.right * surface.channels * surface.sample.bytes()) {}
  // Counts the runs that the range touches. A run holds one chunk for each of `lanes` lanes.
  [[nodiscard]] HOST_DEVICE int runs(int lanes) const {
    return ceil_div(end, kChunk * lanes) - first / (kChunk * lanes);
  }
};

__device__ Piece find_piece(const Arguments& a) {
  int low = 0;
  for (int high = a.count; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (a.pieces[middle].first_block <= static_cast<int>(blockIdx.x)) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return a.pieces[low];
}

template <int kLanes>
__device__ void paint_run(const Arguments& a, Bytes bytes, int run, int y) {
  const int x = run * kChunk * kLanes + threadIdx.x % kLanes;
  const bool is_fill = a.in.data == nullptr;
  const auto is_wide = [](const Surface& s) { return kLanes == 1 && s.is_aligned(kChunk); };
  if (x >= bytes.first && x + kChunk <= bytes.end && is_wide(a.out) && (is_fill || is_wide(a.in))) {
    *reinterpret_cast<uint4*>(a.out.row(y) + x) =
        is_fill ? a.pattern[run % 3] : *reinterpret_cast<const uint4*>(a.in.row(y) + x);
    return;
  }
  const auto byte = [&](const Surface& s, int at) -> uint8_t& {
    return s.row(y)[at * (s.is_dense() ? 1 : kGappedStep)];
  };
  const auto is_inside = [&](int at) { return at >= bytes.first && at < bytes.end; };
  const auto* pattern = reinterpret_cast<const uint8_t*>(a.pattern);
  uint8_t values[kChunk];
#pragma unroll
  for (int i = 0; i < kChunk; i++) {
    const unsigned at = x + i * kLanes;
    if (is_inside(at)) values[i] = is_fill ? pattern[at % sizeof(a.pattern)] : byte(a.in, at);
  }
#pragma unroll
  for (int i = 0; i < kChunk; i++) {
    if (is_inside(x + i * kLanes)) byte(a.out, x + i * kLanes) = values[i];
  }
}

template <int kLanes>
__global__ void __launch_bounds__(kThreads) paint(const __grid_constant__ Arguments a) {
  const Piece piece = find_piece(a);
  const Bytes bytes(piece, a.out);
  const int runs = bytes.runs(kLanes);
  await_previous_kernel();
#pragma unroll
  for (int i = 0; i < kChunksPerThread; i++) {
    const unsigned item =
        (((blockIdx.x - piece.first_block) * kChunksPerThread + i) * kThreads + threadIdx.x) /
        kLanes;
    const int y = piece.top + item / runs;
    if (y < piece.bottom)
      paint_run<kLanes>(a, bytes, bytes.first / (kChunk * kLanes) + item % runs, y);
  }
}

void paint_rects(const Queue& queue, Arguments& a, std::span<const Rect> rects) {
  const bool has_gaps = !a.out.is_dense() || (a.in.data != nullptr && !a.in.is_dense());
  const int lanes = has_gaps ? kWarpSize : 1;
  for (; !rects.empty(); rects = rects.subspan(a.count)) {
    a.count = static_cast<int>(min<size_t>(rects.size(), kMaxRects));
    int blocks = 0;
    for (int i = 0; i < a.count; i++) {
      const Rect& rect = rects[i];
      a.pieces[i] = {static_cast<uint16_t>(rect.left), static_cast<uint16_t>(rect.top),
                     static_cast<uint16_t>(rect.right), static_cast<uint16_t>(rect.bottom), blocks};
      blocks += ceil_div(Bytes(a.pieces[i], a.out).runs(lanes) * lanes * rect.height(),
                         kThreads * kChunksPerThread);
    }
    launch(queue, has_gaps ? paint<kWarpSize> : paint<1>, blocks, kThreads, 0, a);
  }
}

}  // namespace

void copy_rects(const Queue& queue, const Surface& in, const Surface& out,
                std::span<const Rect> rects) {
  Arguments a{in, out};
  paint_rects(queue, a, rects);
}

void fill_rects(const Queue& queue, const Surface& out, Pixel pixel, std::span<const Rect> rects) {
  Arguments a{{}, out};
  const int size = out.sample.bytes();
  for (int i = 0; i < static_cast<int>(sizeof(a.pattern)); i++)
    reinterpret_cast<uint8_t*>(a.pattern)[i] = pixel[i / size % out.channels] >> (i % size * 8);
  paint_rects(queue, a, rects);
}

}  // namespace cudafilters::draw::cuda

// BM3D denoising. docs/cudabm3d.md describes the algorithm; tests/reference specifies it.
#pragma once

#include <memory>

#include "kernels/core/backend.h"
#include "kernels/core/image.h"

namespace cudafilters::denoise {

enum class Preset { kFast, kBalanced, kBest };
enum class Basis { kPreset, kDct, kHaar, kBior, kFourier };
enum class Estimate { kBasic, kFinal };
enum class View { kResult, kSplit, kNoise };

// What a denoiser is made for. A 0 takes the preset's value.
struct Method {
  static constexpr int kMaxBlockStep = 8;
  static constexpr int kMinGroupSize = 4;
  static constexpr int kMaxGroupSize = 32;

  Preset preset = Preset::kBalanced;
  // Any but kPreset makes two passes, both in that basis.
  Basis basis = Basis::kPreset;
  // Pixels between reference blocks.
  int block_step = 0;
  // Every block within this many pixels of a reference is a candidate for its group.
  int search_radius = 0;
  // A power of two.
  int group_size = 0;

  bool operator==(const Method&) const = default;

  // Throws Error if no denoiser can be made for it.
  void check() const;
};

// What may change from one frame to the next.
struct Params {
  // The noise's standard deviation in 8-bit levels, up to 255. 0 leaves luma alone; below 0, the
  // noise is measured: by frequency and by brightness.
  double sigma = -1;
  // The same for chroma. Below 0 it follows `sigma`, or is measured when that is.
  double chroma_sigma = -1;
  // Multiplies both noise levels, given or measured; 0 to 10.
  double strength = 1;
  // No measured level is higher than this, once the strength is applied. Below 0 there is no limit.
  double max_sigma = -1;
  // kBasic stops after the hard-threshold pass.
  Estimate estimate = Estimate::kFinal;
  // kSplit leaves the left half untouched; kNoise shows what was removed, around mid-grey.
  View view = View::kResult;
  // Whether earlier frames help, both to remove the noise and to measure it.
  bool temporal = false;

  // Whether the output is sure to equal the input.
  [[nodiscard]] bool is_identity() const {
    const bool spares_luma = sigma == 0 || (sigma < 0 && max_sigma == 0);
    return view != View::kNoise && (strength == 0 || (spares_luma && chroma_sigma <= 0));
  }
};

class Denoiser {
 public:
  virtual ~Denoiser() = default;

  // The images have the shape that the denoiser was made for, and lie in its back end's memory.
  // Allocates only when it first measures or uses earlier frames. CUDA work is only queued, unless
  // the method is slow: finish it before using another stream. After any exception, including
  // Stopped, the denoiser must be destroyed.
  virtual void denoise(const Image& in, const Image& out, const Params& params, Stream stream) = 0;

  // Makes the next frame a first one.
  virtual void reset() = 0;

  // The luma noise level, times the strength, of the latest frame whose work has finished.
  [[nodiscard]] virtual float luma_sigma() const = 0;
};

// Only the format and the sizes of `shape` matter.
std::unique_ptr<Denoiser> make_denoiser(const Image& shape, const Method& method,
                                        const Backend& backend);

}  // namespace cudafilters::denoise

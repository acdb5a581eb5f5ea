// Gaussian blur, and masks. docs/cudagaussianblur.md describes it; tests/reference specifies it.
#pragma once

#include <array>
#include <memory>

#include "kernels/blur/regions.h"
#include "kernels/core/backend.h"
#include "kernels/core/image.h"

namespace cudafilters::blur {

constexpr double kMinSigma = -20;
constexpr double kMaxSigma = 500;
constexpr int kMaxKernelSize = 127;

// What lies outside a row abcd: dcb|abcd, cba|abcd, aaa|abcd or 000|abcd.
enum class Border { kReflect101, kReflect, kReplicate, kConstant };
enum class Fill { kBlur, kSolid };

// What may change from one frame to the next.
struct Params {
  // In luma pixels of the frame, kMinSigma to kMaxSigma. Below 0 it sharpens.
  double sigma = 1.2;
  // The vertical sigma, in the same range. 0 means the same as `sigma`.
  double sigma_y = 0;
  // Odd, up to kMaxKernelSize; 0 derives it from sigma. With sigma 0 it picks OpenCV's kernel.
  int kernel_size = 0;
  // Above 0, this overrides the three fields above. Sigma is then this fraction of each region's
  // shorter side, or of the frame's when there are no regions or they are inverted.
  double relative_sigma = 0;
  Border border = Border::kReflect101;
  // Blurs or fills what is outside the regions instead.
  bool invert = false;
  Fill fill = Fill::kBlur;
  // For kSolid: the level of each of the image's planes, at its depth.
  std::array<int, 4> fill_levels{};

  // Whether these settings leave every pixel as it is.
  [[nodiscard]] bool is_identity() const {
    return fill == Fill::kBlur && sigma == 0 && sigma_y == 0 && kernel_size <= 1 &&
           relative_sigma == 0;
  }
};

class Blurrer {
 public:
  virtual ~Blurrer() = default;

  // The images have the shape that this was made for, and lie in its back end's memory. Null
  // `regions` is the whole frame. Working memory grows when the settings first need it, and is
  // kept. CUDA work is only queued: finish it before using another stream.
  virtual void blur(const Image& in, const Image& out, const Params& params, const Regions* regions,
                    Stream stream) = 0;
};

// `frame` is in luma pixels. The blurrer takes whole frames, or only the given field of each.
std::unique_ptr<Blurrer> make_blurrer(Size frame, Field field, const Backend& backend);

}  // namespace cudafilters::blur

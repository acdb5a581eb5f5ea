// Histograms of oriented gradients, and detection with them. docs/cudahog.md describes both;
// tests/reference specifies them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/core/backend.h"
#include "kernels/core/image.h"

namespace cudafilters::hog {

constexpr int kMaxCellSide = 128;
constexpr int kMaxBlockCells = 8;
constexpr int kMaxBins = 180;
constexpr size_t kMaxDescriptorFloats = size_t{1} << 28;
constexpr int kMaxHits = 250'000;

enum class Variant { kSkimage, kOpenCv };
enum class Norm { kL2, kL2Hys, kL1, kL1Sqrt };

struct Params {
  Variant variant = Variant::kSkimage;
  Size cell{8, 8};    // pixels, up to kMaxCellSide
  Size block{2, 2};   // cells, up to kMaxBlockCells
  Size stride{8, 8};  // pixels from one block to the next
  int bins = 9;       // up to kMaxBins
  // kOpenCv ignores this, and always uses OpenCV's form of L2-Hys.
  Norm norm = Norm::kL2;
  float clip = 0.2F;  // where kL2Hys clips; the value is Dalal and Triggs's
  // The sigma of the Gaussian window with which kOpenCv weights a block. 0 means (width + height) /
  // 8, in the block's pixels.
  float window_sigma = 0;
  // Takes the square root of each sample first.
  bool gamma = false;
  // Spreads the bins over 360 degrees, not 180.
  bool is_signed = false;

  [[nodiscard]] HOST_DEVICE Size block_pixels() const {
    return {block.width * cell.width, block.height * cell.height};
  }
  [[nodiscard]] HOST_DEVICE int block_floats() const { return block.width * block.height * bins; }
  // Counts the blocks that fit across and down a picture of this size.
  [[nodiscard]] HOST_DEVICE Size blocks(Size picture) const {
    const auto count = [](int spare, int step) { return spare < 0 ? 0 : spare / step + 1; };
    return {count(picture.width - block_pixels().width, stride.width),
            count(picture.height - block_pixels().height, stride.height)};
  }
  // Throws an Error if the descriptor would exceed kMaxDescriptorFloats.
  [[nodiscard]] size_t descriptor_floats(Size picture) const;

  bool operator==(const Params&) const = default;
};

// In all that follows, images have the shape that the object was made for, and they and descriptors
// lie in its back end's memory. No call allocates. CUDA work is only queued, unless it says so.
class Describer {
 public:
  virtual ~Describer() = default;

  // Reads luma, or R, G and B. `descriptor` is aligned to 16 bytes.
  virtual void describe(const Image& in, float* descriptor, Stream stream) = 0;
  // Lightens each cell of the picture with a star of its edges' directions. `white` is the level of
  // luma, or of R, G and B, at the picture's depth.
  virtual void draw_glyphs(const float* descriptor, const Image& picture, int white,
                           Stream stream) = 0;
};

std::unique_ptr<Describer> make_describer(const Image& shape, const Params& params,
                                          const Backend& backend);

// A linear classifier of the descriptors of windows.
struct Model {
  Params params;  // kOpenCv
  Size window;    // pixels: a block and a whole number of strides
  int max_levels = 64;
  std::vector<float> weights;  // in the descriptor's order
  float bias = 0;
};

// These settings mean what they do in OpenCV's detectMultiScale.
struct Search {
  double scale_step = 1.05;  // 1 searches one scale
  int window_stride = 8;
  double hit_threshold = 0;
  int group_threshold = 2;  // a group needs more hits than this; 0 keeps each hit apart
};

struct Detection {
  int x, y, width, height;
  float score;
  // A Detector numbers its boxes from 0. A Coverer's tracks keep their numbers, from 1 on, and each
  // frame's other boxes count down from -1.
  int id = 0;
  // For a track, the FrameTime::stamp of its first frame.
  std::optional<uint64_t> first_seen = std::nullopt;

  bool operator==(const Detection&) const = default;
};

class Detector {
 public:
  virtual ~Detector() = default;

  // Waits for the GPU, and returns the detections with the best score first. They are valid until
  // the next call. A change of scale step allocates. More than kMaxHits hits throw an Error.
  virtual std::span<const Detection> detect(const Image& in, const Search& search,
                                            Stream stream) = 0;
};

std::unique_ptr<Detector> make_detector(const Image& shape, const Model& model,
                                        const Backend& backend);

constexpr size_t kMaxCoverBoxes = 256;

enum class Camera { kAuto, kFixed, kMoving };

struct CoverSettings {
  Camera camera = Camera::kAuto;
  double hit_threshold = 0;
};

struct FrameTime {
  double elapsed;  // seconds since the previous frame
  uint64_t stamp;  // the caller's own
};

// Finds boxes that keep the model's objects covered in a video. docs/dev/cover.md has the method.
class Coverer {
 public:
  virtual ~Coverer() = default;

  // Reads every plane but alpha, and waits for the GPU. The boxes are valid until the next call.
  // More than kMaxHits hits throw an Error.
  virtual std::span<const Detection> cover(const Image& in, const CoverSettings& settings,
                                           FrameTime time, Stream stream) = 0;
  // The next frame does not follow the earlier ones.
  virtual void reset() = 0;
};

std::unique_ptr<Coverer> make_coverer(const Image& shape, const Model& model,
                                      const Backend& backend);

}  // namespace cudafilters::hog

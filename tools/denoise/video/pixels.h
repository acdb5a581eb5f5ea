// Pixel formats: what each holds, and conversion between them.
#pragma once

#include "tools/denoise/video/frame_pool.h"

namespace cudafilters::denoise::video {

// What a format holds, whatever its order in memory.
struct Sampling {
  enum class Model { kGrey, kYuv, kRgb };

  explicit Sampling(AVPixelFormat format);

  // Whether its colour samples are at least as many as the other's, and of the same kind.
  [[nodiscard]] bool holds_chroma_of(const Sampling& other) const;
  [[nodiscard]] bool holds(const Sampling& other) const;
  bool operator==(const Sampling&) const = default;

  Model model;
  int depth = 0;
  int chroma_shift_x, chroma_shift_y;
  bool has_alpha;
};

// The formats that lose the least of `wanted` come first, and of those the ones that add the least.
std::vector<AVPixelFormat> by_closeness(std::vector<AVPixelFormat> formats, AVPixelFormat wanted);

// The same planes without the alpha plane. Other formats are returned as they are.
AVPixelFormat without_alpha_plane(AVPixelFormat format);

// Replaces a format such as yuvj420p with the plain one and a tag of full range.
void drop_range_from_format(AVFrame& frame);

// A frame with new memory, and otherwise like `model`.
Frame blank_frame(const AVFrame& model, AVPixelFormat format, int width, int height);

// The matrix and range of a frame after its conversion to this format.
std::pair<AVColorSpace, AVColorRange> colours_as(const AVFrame& frame, AVPixelFormat format);

class Converter {
 public:
  // The results are for this GPU, if there is one.
  explicit Converter(const common::Gpu* gpu = nullptr) : results_(gpu) {}

  // A frame that has the format already is returned as it is. Throws Failure.
  Frame convert(Frame frame, AVPixelFormat format);
  // It converts to the encoder's format and range, and RGB with the encoder's matrix.
  Frame convert(Frame frame, const AVCodecContext& encoder);

 private:
  Frame scale(const AVFrame& frame, AVPixelFormat format,
              std::pair<AVColorSpace, AVColorRange> colours);

  FramePool results_;
  Av<SwsContext> scaler_;
  std::pair<AVPixelFormat, AVPixelFormat> formats_{AV_PIX_FMT_NONE, AV_PIX_FMT_NONE};
  AVColorRange range_ = AVCOL_RANGE_UNSPECIFIED;  // of the frames that the scaler takes
};

}  // namespace cudafilters::denoise::video

// Running one stage of the denoiser alone, and comparing what it makes with the reference's.
#pragma once

#include <cmath>
#include <random>

#include "kernels/denoise/pipeline.h"
#include "tests/kernels/bm3d_checks.h"
#include "tests/kernels/denoise_scenes.h"
#include "tests/reference/noise.h"

namespace cudafilters::test {

using denoise::Fixed;
using denoise::MotionVector;
using denoise::Planes;

inline constexpr std::array kFormats = {kGrey,
                                        GST_VIDEO_FORMAT_NV12,
                                        GST_VIDEO_FORMAT_YUY2,
                                        GST_VIDEO_FORMAT_BGRA,
                                        GST_VIDEO_FORMAT_P010_10LE,
                                        GST_VIDEO_FORMAT_Y41B,
                                        GST_VIDEO_FORMAT_GBR_12LE};

// What a stage runs on, and conversions between its planes and the reference's matrices.
struct Stage {
  explicit Stage(const Picture& shape) : layout(shape.image(), 11, backend_under_test()) {}

  template <typename T>
  Table<T> upload(int width, int height, const std::function<T(int, int)>& value) {
    std::vector<T> values(static_cast<size_t>(width) * height);
    for (int i = 0; i < width * height; i++) values[i] = value(i % width, i / width);
    Table<T> table;
    workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
      table = arenas.history.table<T>(width, height);
    });
    workspace.upload<T>(table.data, values, nullptr);
    return table;
  }

  // The reference's levels are not centred.
  [[nodiscard]] double centre_of(int channel) const {
    if (layout.colour != Colour::kRgb) return denoise::kMidLevel;
    return channel == 0 ? denoise::kMidLevel * std::sqrt(3) : 0;
  }

  Planes upload(const std::vector<Matrix>& channels) {
    Planes planes;
    for (int i = 0; i < std::ssize(channels); i++) {
      const Matrix& own = channels[i];
      const auto centred = [&](int x, int y) { return own(x, y) - centre_of(i); };
      const auto fixed = [&](int x, int y) {
        return Fixed{
            static_cast<uint16_t>(std::lround(centred(x, y) / Fixed::kStep) + Fixed::kZero)};
      };
      planes[i] = layout.is_fixed
                      ? plane_of(upload<Fixed>(own.width(), own.height(), fixed))
                      : denoise::plane_of(upload<float>(own.width(), own.height(), centred));
    }
    return planes;
  }

  denoise::MotionField upload(const reference::MotionField& field) {
    return upload<MotionVector>(field[0].width(), field[0].height(), [&](int x, int y) {
      return MotionVector{static_cast<int16_t>(4 * field[0](x, y)),
                          static_cast<int16_t>(4 * field[1](x, y))};
    });
  }

  const denoise::Fitted* upload(const denoise::Fitted& weights) {
    return upload<denoise::Fitted>(1, 1, [&](int, int) { return weights; }).data;
  }

  Executor executor{{backend_under_test()}};
  Workspace workspace{backend_under_test()};
  denoise::Layout layout;
};

inline std::vector<Matrix> channels_of(const Picture& picture) {
  std::vector<Matrix> channels;
  for (int i = 0; i < 3 && !picture.image().planes[i].empty(); i++)
    channels.push_back(reference::padded_channel(picture.image(), i));
  return channels;
}

// A pan, in quarters of a pixel, with one vector in four a little off.
inline reference::MotionField rough_pan(const Picture& frame, double pan, std::mt19937& random) {
  const auto part = [&](double speed) {
    return Matrix(
        ceil_div(frame.info().width, 8) + 1, ceil_div(frame.info().height, 8) + 1,
        [&](int, int) { return std::round(4 * speed) / 4 + (random() % 4 == 0 ? 0.25 : 0); });
  };
  return {part(pan), part(-pan / 3)};
}

inline std::vector<float> values_of(const denoise::ChannelPlane& plane) {
  const size_t count = plane.as<float>().size();
  if (!plane.is_fixed) return download(plane.as<float>().data, count, backend_under_test());
  std::vector<float> values;
  for (const Fixed sample : download(plane.as<Fixed>().data, count, backend_under_test()))
    values.push_back(static_cast<float>(sample.bits - Fixed::kZero) * Fixed::kStep);
  return values;
}

inline double max_difference(const denoise::ChannelPlane& actual, const Matrix& expected,
                             double offset = 0) {
  const std::vector<float> values = values_of(actual);
  ck_assert(actual.width == expected.width() && actual.height == expected.height());
  double worst = 0;
  for (int i = 0; i < std::ssize(values); i++) {
    const double difference = values[i] + offset - expected(i % actual.width, i / actual.width);
    worst = std::isnan(difference) ? HUGE_VAL : std::max(worst, std::abs(difference));
  }
  return worst;
}

}  // namespace cudafilters::test

// Times the blur on random samples.
//
//   bench-blur cpu|cuda|peers FORMAT WIDTH HEIGHT SIGMA[:SIZE]...
//
// Each line that it prints is a setting, who ran it, and the median microseconds. `cpu` is one
// thread. `peers` is `cuda` and then the peers, for GRAY8 or RGBA.
#include "tests/support/blur.h"

#include <cmath>
#include <iostream>
#include <numeric>

#include "tests/bench/peers.h"
#include "tests/bench/timing.h"

namespace cudafilters::test {
namespace {

blur::Params parse_setting(const std::string& setting) {
  const size_t colon = setting.find(':');
  return {.sigma = std::stod(setting),
          .kernel_size = colon == std::string::npos ? 0 : std::stoi(setting.substr(colon + 1))};
}

void report(const std::string& setting, const std::string& who, double microseconds) {
  std::cout << setting << ' ' << who << ' ' << microseconds << std::endl;
}

void time_peers([[maybe_unused]] GpuFrames& frames, [[maybe_unused]] const Image& shape,
                const std::string& setting) {
  const blur::Params params = parse_setting(setting);
  const int radius =
      params.kernel_size > 0 ? params.kernel_size / 2 : static_cast<int>(3 * params.sigma);
  if (radius > 30) return;
  const double sigma = params.sigma > 0 ? params.sigma : 1;
  std::vector<float> taps;
  for (int d = -radius; d <= radius; d++)
    taps.push_back(static_cast<float>(std::exp(-d * d / (2 * sigma * sigma))));
  const float sum = std::accumulate(taps.begin(), taps.end(), 0.0F);
  for (float& tap : taps) tap /= sum;
#if HAVE_CUDA
  std::vector<peers::Peer> all = peers::npp_blurs(shape, taps);
  all.push_back(peers::plain_copy());
  all.push_back(peers::naive_blur(shape, taps));
  for (const peers::Peer& peer : all) report(setting, peer.name, frames.time(3, peer.call));
#endif
}

void run(const std::vector<std::string>& words) {
  const Picture picture(gst_video_format_from_string(words.at(1).c_str()), std::stoi(words.at(2)),
                        std::stoi(words.at(3)));
  const std::span settings = std::span(words).subspan(4);
  if (words[0] == "cpu") {
    const Picture out = picture.blank();
    const auto blurrer = blurrer_for(picture, {.threads = 1});
    for (const std::string& setting : settings) {
      report(setting, "ours", time_on_cpu(31, [&, params = parse_setting(setting)] {
               blurrer->blur(picture.image(), out.image(), params, nullptr, nullptr);
             }));
    }
    return;
  }

  GpuFrames frames(picture);
  for (const std::string& setting : settings) {
    const auto blurrer = blurrer_for(picture, {Backend::Kind::kCuda});
    const blur::Params params = parse_setting(setting);
    report(setting, "ours", frames.time(9, [&](const Image& in, const Image& out, Stream stream) {
      blurrer->blur(in, out, params, nullptr, stream);
    }));
    if (words[0] == "peers") time_peers(frames, picture.image(), setting);
  }
}

}  // namespace
}  // namespace cudafilters::test

int main(int argc, char** argv) try {
  cudafilters::test::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "bench-blur: " << error.what() << '\n';
  return 1;
}

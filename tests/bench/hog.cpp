// Times HOG on one raw frame from standard input.
//
//   bench-hog cpu|cuda FORMAT WIDTH HEIGHT JOB...
//
// It prints each job and its median microseconds. `cpu` is one thread. A job is `skimage`,
// `opencv`, `general` (3x3 blocks), `opencv-general`, `bins` (12 of them), `people` or `npp`.
// `people` has the real detector's geometry, and is timed by the clock up to the finished boxes.
#include "tests/support/hog.h"

#include <iostream>
#include <optional>

#include "tests/bench/peers.h"
#include "tests/bench/timing.h"

namespace cudafilters::test {
namespace {

constexpr int kRepeats = 9;

double time_detection(const Picture& picture, const Backend& backend) {
  const Resident in(picture, backend.kind);
  const auto detector = make_detector(in.image(), random_model({64, 128}), backend);
  // The threshold is set to give about as many hits as a street full of people does.
  constexpr size_t kHits = 300;
  hog::Search search{.hit_threshold = 3, .group_threshold = 0};
  std::span<const hog::Detection> hits;
  for (; hits.size() < kHits; search.hit_threshold -= 0.2)
    hits = detector->detect(in.image(), search, nullptr);
  search = {.hit_threshold = hits[kHits - 1].score};
  return time_on_cpu(backend.kind == Backend::Kind::kCuda ? 101 : kRepeats,
                     [&] { detector->detect(in.image(), search, nullptr); });
}

double time_job(const std::string& job, const Picture& picture, const Backend& backend,
                std::optional<GpuFrames>& frames) {
  if (job == "people") return time_detection(picture, backend);
  hog::Params params;
  if (job.starts_with("opencv")) params = kDalalTriggs;
  if (job.ends_with("general")) params.block = {3, 3};
  if (job == "bins") params.bins = 12;
  const size_t floats = params.descriptor_floats({picture.info().width, picture.info().height});
  const auto describer = make_describer(picture.image(), params, backend);
  if (backend.kind == Backend::Kind::kCpu) {
    std::vector<float> out(floats);
    return time_on_cpu(kRepeats,
                       [&] { describer->describe(picture.image(), out.data(), nullptr); });
  }

  if (!frames) frames.emplace(picture);
#if HAVE_CUDA
  if (job == "npp") return frames->time(3, peers::npp_hog(picture.image()));
#endif
  // Like the frames, the descriptors rotate through more memory than the L2 cache holds.
  const size_t places = std::min<size_t>((size_t{32} << 20) / floats + 1, 64);
  ResidentArray<float> out(places * (floats + 3), 0, backend.kind);
  size_t call = 0;
  return frames->time(kRepeats, [&](const Image& in, const Image& /*out*/, Stream stream) {
    describer->describe(in, out.data() + call++ % places * (floats + 3) / 4 * 4, stream);
  });
}

void run(const std::vector<std::string>& words) {
  const Backend backend{words.at(0) == "cuda" ? Backend::Kind::kCuda : Backend::Kind::kCpu, 1};
  const Picture picture = read_frame(std::span(words).subspan(1));
  std::optional<GpuFrames> frames;
  for (const std::string& job : std::span(words).subspan(4)) {
    const double time = time_job(job, picture, backend, frames);
    std::cout << job << ' ' << time << std::endl;
  }
}

}  // namespace
}  // namespace cudafilters::test

int main(int argc, char** argv) try {
  cudafilters::test::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "bench-hog: " << error.what() << '\n';
  return 1;
}

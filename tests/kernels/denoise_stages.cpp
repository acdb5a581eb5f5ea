// The temporal stages, each alone against its plain reference, and the memory between all stages.
#include <future>
#include <list>
#include <set>

#include "kernels/denoise/bm3d/bm3d.h"
#include "tests/kernels/denoise_stage.h"
#include "tests/support/instruction_sets.h"

namespace cudafilters::test {
namespace {

TEST(every_motion_vector_is_the_references) {
  // The last size has enough vectors for the GPU to search them with small teams.
  for (const auto& [width, height, pan] : {std::tuple{13, 21, 0.6}, std::tuple{97, 70, 0.0},
                                           std::tuple{168, 131, 2.3}, std::tuple{533, 500, 21.3}}) {
    const auto frame = [&, width = width, height = height, pan = pan](int time) {
      return scene_at(GST_VIDEO_FORMAT_NV12, width, height, time, pan);
    };
    const Picture noisy = frame(1).with_noise(10);
    const Matrix current(width, height, [&](int x, int y) { return noisy.at(0, x, y); });
    const Picture clean = frame(0);
    const Matrix previous(width, height, [&](int x, int y) { return clean.at(0, x, y); });
    const reference::MotionField expected = reference::find_motion(current, previous);

    Stage stage(noisy);
    const Resident in(noisy, backend_under_test());
    denoise::temporal::MotionEstimator estimator(stage.layout, stage.executor, stage.workspace);
    const denoise::MotionField field =
        estimator.estimate(in.image(), stage.upload(channels_of(clean))[0]);
    const std::vector actual = download(field.data, field.size(), backend_under_test());
    ck_assert(field.width == expected[0].width() && field.height == expected[0].height());
    for (int i = 0; i < std::ssize(actual); i++) {
      const int x = i % field.width;
      const int y = i / field.width;
      if (actual[i].x == 4 * expected[0](x, y) && actual[i].y == 4 * expected[1](x, y)) continue;
      ck_abort_msg("%dx%d: vector %d,%d is %d,%d quarters, not %g,%g", width, height, x, y,
                   actual[i].x, actual[i].y, 4 * expected[0](x, y), 4 * expected[1](x, y));
    }
  }
}

void expect_merge_like_reference(const Picture& shape, std::initializer_list<int> times,
                                 std::mt19937& random, double pan = 1.3) {
  constexpr double kSigma = 12;
  const Size size{shape.info().width, shape.info().height};
  // On the GPU, residuals pass through half precision.
  const bool is_cpu = backend_under_test() == Backend::Kind::kCpu;
  const double max_error = is_cpu ? 0.005 : 0.2;
  const double max_variance_error = is_cpu ? 0.0001 : 0.003;
  Stage stage(shape);
  denoise::noise::NoiseProfiler profiler(stage.layout, stage.upload(denoise::kFitted),
                                         stage.executor, stage.workspace);
  denoise::temporal::TemporalFilter filter(stage.layout, stage.executor, stage.workspace);
  const denoise::FrameNoise noise = profiler.profile(
      {}, {.sigma = kSigma}, denoise::bm3d::make_plan(shape.image(), {}).passes, {});
  const Size regions{ceil_div(stage.layout.tiles[0].width, 2),
                     ceil_div(stage.layout.tiles[0].height, 2)};
  const Matrix factors(regions.width, regions.height,
                       [](int x, int y) { return 0.7 + (3 * x + y) % 5 * 0.2; });
  denoise::LevelMap levels;
  levels.regions.fill(
      stage.upload<denoise::Levels>(regions.width, regions.height, [&](int x, int y) {
        return denoise::Levels{1, static_cast<float>(factors(x, y)), 1, 1};
      }));
  reference::TemporalFilter expected;
  Planes previous;
  int frames = 0;
  for (const int time : times) {
    const Picture noisy =
        scene_at(GST_VIDEO_INFO_FORMAT(&shape.info()), size.width, size.height, time, pan)
            .with_noise(kSigma, time + 1);
    const std::vector<Matrix> channels = channels_of(noisy);
    const reference::MotionField motion = rough_pan(noisy, pan, random);
    expected.merge(noisy.image(), channels, {kSigma, kSigma, kSigma}, motion, factors);

    const Planes input = stage.upload(channels);
    filter.predict(input, previous, frames++ > 0 ? stage.upload(motion) : denoise::MotionField{});
    const denoise::temporal::RunningMean& actual = filter.merge(input, noise, levels);
    previous = input;
    for (int i = 0; i < stage.layout.channels; i++) {
      const double error = max_difference(actual.mean[i], expected.means[i], stage.centre_of(i));
      const double variance =
          max_difference(denoise::plane_of(actual.variances[i]), expected.variances[i]);
      ck_assert_msg(error < max_error && variance < max_variance_error,
                    "%s, frame %d, channel %d: off by %.3f levels, and %.4f in variance",
                    noisy.describe().c_str(), frames, i, error, variance);
    }
  }
}

TEST(the_merge_is_like_the_reference_at_every_sample) {
  std::mt19937 random(6);
  // Frame 2 is repeated, and then comes a cut.
  for (const GstVideoFormat format : kFormats)
    expect_merge_like_reference(Picture(format, 96, 72), {0, 1, 2, 2, 3, 90, 91}, random);
}

TEST(the_merge_repeats_the_edges_that_vectors_point_past) {
  std::mt19937 random(4);
  for (const GstVideoFormat format : {GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_P010_10LE}) {
    for (const double pan : {-50.25, -7.5, -2.25, -0.75, 0.5, 3.75, 6.25, 50.5})
      expect_merge_like_reference(Picture(format, 40, 32), {0, 1}, random, pan);
  }
}

// Saturated colours with their overshoot reach both ends of every channel.
TEST(the_planes_hold_the_most_extreme_samples_to_half_a_step) {
  constexpr float kSigma = 200;
  for (const GstVideoFormat format : kFormats) {
    Picture extremes(format, 64, 32);
    extremes.fill([](int component, int x, int y) {
      return y < 8 ? (x >> component & 1) * 255 : (y * 64 + x * (component + 1)) % 256;
    });
    Stage stage(extremes);
    const Resident in(extremes, backend_under_test());
    const ResidentArray<float> sigmas(3, kSigma, backend_under_test());
    const Planes planes = stage.upload(channels_of(extremes));
    denoise::convert::read(stage.executor, stage.layout, in.image(), sigmas.data(), planes);
    for (int i = 0; i < stage.layout.channels; i++) {
      const Matrix expected =
          reference::read_channel(extremes.image(), i, {}, {.sigma = kSigma}).noisy;
      const double error = max_difference(planes[i], expected, stage.centre_of(i));
      ck_assert_msg(error < (stage.layout.is_fixed ? 0.51 * Fixed::kStep : 1e-4),
                    "%s, channel %d: off by %g", extremes.describe().c_str(), i, error);
    }
  }
}

// The CPU merges areas of 59x48 tiles. These sizes end at the edge of one, or a few tiles from it.
TEST_IF(backend_under_test() == Backend::Kind::kCpu,
        the_merge_has_no_seams_in_any_instruction_set) {
  std::mt19937 random(9);
  in_every_instruction_set([&] {
    for (const int beyond : {-1, 0, 1, 2, 3, 4}) {
      expect_merge_like_reference(Picture(kGrey, 4 * (59 + beyond), 12), {0, 1, 2}, random);
      expect_merge_like_reference(Picture(kGrey, 12, 4 * (48 + beyond)), {0, 1, 2}, random);
    }
  });
  expect_merge_like_reference(Picture(GST_VIDEO_FORMAT_NV12, 498, 202), {0, 1}, random);
}

// Denormals are slow on many CPUs. Mid-grey is 0 in a plane, so the mean of neutral chroma decays
// towards them.
TEST_IF(backend_under_test() == Backend::Kind::kCpu, the_running_mean_never_decays_into_denormals) {
  const Picture grey = Picture::flat(kGrey, 32, 16, 128);
  Stage stage(grey);
  denoise::noise::NoiseProfiler profiler(stage.layout, &denoise::kFitted, stage.executor,
                                         stage.workspace);
  denoise::temporal::TemporalFilter filter(stage.layout, stage.executor, stage.workspace);
  const denoise::FrameNoise noise =
      profiler.profile({}, {.sigma = 5}, denoise::bm3d::make_plan(grey.image(), {}).passes, {});
  const Planes noisy = stage.upload(channels_of(grey.with_noise(5, 1)));
  const Planes flat = stage.upload(channels_of(grey));
  const denoise::MotionField still =
      stage.upload(reference::MotionField{Matrix(5, 3), Matrix(5, 3)});
  filter.predict(noisy, {}, {});
  filter.merge(noisy, noise, {});
  for (int frame = 1; frame < 1000; frame++) {
    filter.predict(flat, frame == 1 ? noisy : flat, still);
    // BM3D squares these.
    for (const float value : values_of(filter.merge(flat, noise, {}).mean[0])) {
      if (value != 0 && !std::isnormal(value * value))
        ck_abort_msg("frame %d has %g", frame, value);
    }
  }
}

TEST(no_frame_needs_the_scratch_of_the_one_before) {
  const Picture shape(GST_VIDEO_FORMAT_NV12, 150, 118);
  for (const Method& method : {Method{}, Method{Preset::kFast, Basis::kFourier}}) {
    Clip untouched(shape, method);
    denoise::Pipeline pipeline(shape.image(), method, {backend_under_test()});
    for (int time = 0; time < 5; time++) {
      const Picture noisy =
          scene_at(GST_VIDEO_FORMAT_NV12, 150, 118, time, 1.3).with_noise(12, time + 1);
      ck_assert(denoise_with(pipeline, backend_under_test(), noisy, {.temporal = true}) ==
                untouched.next(noisy, {}));
      const std::vector scratch = pipeline.workspace().allocations(Workspace::Use::kScratch);
      ck_assert(!scratch.empty());
      for (const std::span<std::byte> memory : scratch) {
        // As floats and as halves, these bytes are huge numbers, or not numbers at all.
        const std::vector junk(memory.size(), time % 2 == 0 ? std::byte{0x7B} : std::byte{0xFF});
        pipeline.workspace().upload<std::byte>(memory.data(), junk, nullptr);
      }
    }
  }
}

TEST(cameras_that_share_scratch_get_the_results_that_they_get_alone) {
  constexpr int kCameras = 2 * SharedScratch::kSets + 1;
  const Backend::Kind kind = backend_under_test();
  const Picture shape(GST_VIDEO_FORMAT_NV12, 150, 118);
  // They differ in their stages too, so they ask for different blocks.
  const auto params_of = [](int camera) {
    return denoise::Params{.sigma = camera % 4 == 3 ? 9.0 : -1.0, .temporal = camera != 4};
  };
  const auto frame_of = [](int camera, int time) {
    return scene_at(GST_VIDEO_FORMAT_NV12, 150, 118, 40 * camera + time, 1.3)
        .with_noise(4 + 3 * camera, 10 * camera + time + 1);
  };
  // All of a camera's frames are queued at once, on a stream of its own.
  const auto last_frame = [&](denoise::Pipeline& pipeline, int camera, Stream stream) {
    std::list<Resident> frames;
    for (int time = 0; time < 3; time++) frames.emplace_back(frame_of(camera, time), kind);
    const Resident out(shape, kind);
    if (stream != nullptr) cuda::wait(nullptr);
    for (const Resident& in : frames)
      pipeline.denoise(in.image(), out.image(), params_of(camera), stream);
    if (stream != nullptr) cuda::wait(stream);
    return out.fetch();
  };

  std::list<denoise::Pipeline> pipelines;
  std::vector<cuda::OwnedStream> streams(kCameras);
  std::vector<std::future<Picture>> results;
  std::set<std::byte*> first_blocks;
  for (int camera = 0; camera < kCameras; camera++) {
    if (kind == Backend::Kind::kCuda) streams[camera] = cuda::make_stream();
    Stream stream = streams[camera].get();
    denoise::Pipeline& pipeline = pipelines.emplace_back(
        shape.image(), Method{}, Backend{.kind = kind, .stream = stream, .context = &shape});
    first_blocks.insert(pipeline.workspace().allocations(Workspace::Use::kScratch)[0].data());
    results.push_back(
        std::async(std::launch::async, last_frame, std::ref(pipeline), camera, stream));
  }
  ck_assert_int_eq(first_blocks.size(), SharedScratch::kSets);
  for (int camera = 0; camera < kCameras; camera++) {
    denoise::Pipeline alone(shape.image(), Method{}, {kind});
    ck_assert_msg(results[camera].get() == last_frame(alone, camera, nullptr), "camera %d", camera);
  }
}

}  // namespace
}  // namespace cudafilters::test

// Block matching alone. Every group must be exactly the reference's, in the same order.
#include <hwy/targets.h>

#include <random>

#include "kernels/denoise/bm3d/bm3d.h"
#include "kernels/denoise/bm3d/cpu/stages.h"
#include "kernels/denoise/bm3d/wide/groups.h"
#include "kernels/denoise/bm3d/wide/wide.h"
#include "tests/kernels/bm3d_checks.h"
#include "tests/reference/bm3d_stages.h"
#include "tests/support/instruction_sets.h"

#if HAVE_CUDA
#include "kernels/denoise/bm3d/cuda/engine.h"
#include "kernels/denoise/bm3d/wide/cuda/stages.h"
#endif

namespace cudafilters::test {
namespace {

using denoise::Settling;
namespace bm3d = denoise::bm3d;
namespace wide = bm3d::wide;
using reference::Matrix;

// These hold group_size blocks for each group, in the layer's order.
using Blocks = std::vector<wide::GlobalBlock>;

Blocks match_on_cpu(const bm3d::Plan& plan, const Matrix& samples) {
  const bm3d::Layer& whole = plan.layers[0];
  Workspace workspace(Backend::Kind::kCpu);
  bm3d::cpu::Guide guide;
  workspace.allocate(nullptr, [&](Workspace::Arenas& arenas) {
    guide = bm3d::cpu::allocate_guide(arenas.scratch, whole);
  });
  for (int y = 0; y < samples.height(); y++) {
    for (int x = 0; x < samples.width(); x++) guide.at(x, y) = static_cast<int8_t>(samples(x, y));
  }
  Blocks blocks(static_cast<size_t>(whole.groups()) * plan.group_size);
  const int64_t targets = hwy::SupportedTargets();
  const wide::Windows windows(plan);
  for (int window = 0; window < windows.count(); window++) {
    bm3d::Layer layer = whole;
    windows.select(window, layer);
    bm3d::cpu::CellMatches matches;
    for (int group = 0; group < layer.groups(); group++) {
      const int cell_x = layer.cell_x(group);
      const int cell_y = layer.cell_y(group);
      if (group % bm3d::kCellBlocks == 0)
        bm3d::cpu::match_cell({layer, cell_x, cell_y, guide, plan.group_size, targets, {}},
                              matches);
      wide::merge_window(layer, cell_x, cell_y, matches[group % bm3d::kCellBlocks].data(),
                         plan.group_size, &blocks[static_cast<size_t>(group) * plan.group_size]);
    }
  }
  return blocks;
}

#if HAVE_CUDA
wide::GlobalBlock in_frame(const bm3d::Layer& layer, int group, bm3d::Offset offset) {
  return {static_cast<uint16_t>(layer.x.window_start(layer.cell_x(group)) + offset.x),
          static_cast<uint16_t>(layer.y.window_start(layer.cell_y(group)) + offset.y), 0};
}

Blocks match_on_gpu(const bm3d::Plan& plan, const Matrix& samples, Table<Settling> settled) {
  constexpr Backend::Kind kCuda = Backend::Kind::kCuda;
  const cuda::Queue queue = cuda::make_queue(nullptr);
  const bm3d::cuda::Geometry geometry = bm3d::cuda::geometry_of(plan, false);
  const bm3d::cuda::PitchedLayer& layer = geometry.layers[0];
  // Past the last quad, scratch can hold anything.
  std::vector<int8_t> padded(static_cast<size_t>(layer.pitch) * layer.y.size, 123);
  for (int y = 0; y < samples.height(); y++) {
    for (int x = 0; x < round_up(samples.width(), bm3d::cuda::kQuad); x++)
      padded[y * layer.pitch + x] = static_cast<int8_t>(samples.nearest(x, y));
  }
  const ResidentArray<int8_t> guide(padded, kCuda);
  const size_t groups = layer.groups();
  const size_t matches = bm3d::match_count(plan.group_size);

  if (wide::is_needed(plan)) {
    const ResidentArray<uint32_t> keys(groups * matches, 0, kCuda);
    const ResidentArray<wide::GlobalBlock> blocks(groups * plan.group_size, {}, kCuda);
    wide::cuda::configure_match_window(plan.group_size);
    const wide::Windows windows(plan);
    for (int window = 0; window < windows.count(); window++) {
      bm3d::cuda::Geometry selected = geometry;
      windows.select(window, selected.layers[0]);
      wide::cuda::match_window(queue, selected, bm3d::cuda::choose_any_search_tiling(plan),
                               {guide.data()}, {keys.data()}, {blocks.data()});
    }
    return blocks.fetch();
  }
  const ResidentArray<bm3d::Offset> resident(groups * matches, {}, kCuda);
  const auto tiling = bm3d::cuda::choose_match_tiling(plan, plan.passes[0], cuda::current_limits());
  bm3d::cuda::configure_match(plan.group_size, tiling);
  const ResidentArray<Settling> flags({settled.data, settled.data + settled.size()}, kCuda);
  bm3d::Noise noise;
  noise[0].settling = {flags.data(), settled.width, settled.height};
  bm3d::cuda::match(queue, geometry, tiling, {guide.data()}, noise, {resident.data()});
  const std::vector<bm3d::Offset> offsets = resident.fetch();
  Blocks blocks;
  for (int group = 0; group < layer.groups(); group++) {
    for (int i = 0; i < plan.group_size; i++)
      blocks.push_back(in_frame(layer, group, offsets[group * matches + i]));
  }
  return blocks;
}
#endif

Blocks match(const bm3d::Plan& plan, const Matrix& guide,
             [[maybe_unused]] Table<Settling> settled) {
#if HAVE_CUDA
  if (backend_under_test() == Backend::Kind::kCuda) return match_on_gpu(plan, guide, settled);
#endif
  return match_on_cpu(plan, guide);
}

void expect_groups(const Blocks& actual, const bm3d::Plan& plan,
                   const std::vector<reference::Group>& expected, const bm3d::ChannelNoise& noise,
                   const std::string& name) {
  const bm3d::Layer& layer = plan.layers[0];
  ck_assert_int_eq(expected.size(), static_cast<size_t>(layer.x.references) * layer.y.references);
  for (int index = 0; index < std::ssize(expected); index++) {
    const int x = index % layer.x.references;
    const int y = index / layer.x.references;
    if (noise.skips(layer.x, layer.y, x, y)) continue;
    const size_t group = layer.first_group(x / 4, y / 4) + y % 4 * 4 + x % 4;
    for (int i = 0; i < plan.group_size; i++) {
      const wide::GlobalBlock block = actual[group * plan.group_size + i];
      const reference::Point wanted = expected[index][i];
      if (block.x == wanted.x && block.y == wanted.y) continue;
      ck_abort_msg("%s: block %d of reference %d,%d is at %d,%d, not %d,%d", name.c_str(), i, x, y,
                   block.x, block.y, wanted.x, wanted.y);
    }
  }
}

void expect_exact_groups(const Matrix& guide, const Method& method, Table<Settling> settled = {},
                         bool has_pilot = false) {
  bm3d::ChannelNoise noise;
  noise.settling = settled;
  const Picture shape(kGrey, guide.width(), guide.height());
  bm3d::Plan plan = bm3d::make_plan(shape.image(), method);
  plan.passes = {has_pilot ? plan.passes.back() : plan.passes.front()};
  plan.layers = plan.passes[0].layers;
  const std::vector<reference::Group> expected =
      reference::find_groups(guide, reference::search_of(method, has_pilot));
  const auto check = [&] {
    expect_groups(match(plan, guide, settled), plan, expected, noise, describe(shape, {}, method));
  };
  if (backend_under_test() == Backend::Kind::kCpu) in_every_instruction_set(check);
  // VNNI is used only when no instruction set is forced.
  check();
}

TEST(each_kernel_finds_exactly_the_references_groups) {
  std::mt19937 random(8);
  const std::vector<std::function<double(int, int)>> patterns = {
      [&](int x, int y) { return (x / 9 + y / 7) % 3 * 30 - 40 + static_cast<int>(random() % 20); },
      // This one reaches the bounds of the keys.
      [&](int, int) { return random() % 2 == 0 ? -64 : 63; },
      // In this one nearly every distance ties with others.
      [](int x, int y) { return (x + y / 2) % 4 == 0 ? 63 : -64; }};
  for (const auto& pattern : patterns) {
    for (const Method& method :
         {Method{Preset::kFast}, Method{}, Method{Preset::kBest}, Method{.search_radius = 21},
          Method{.block_step = 6, .group_size = 32},
          Method{.block_step = 8, .search_radius = 40, .group_size = 8},
          Method{.block_step = 8, .search_radius = INT_MAX, .group_size = 32}})
      expect_exact_groups(Matrix(101, 75, pattern), method);

    // Matching on a pilot has a grid of its own.
    for (const Method& method :
         {Method{Preset::kBest}, Method{Preset::kBest, Basis::kPreset, 5, 1}})
      expect_exact_groups(Matrix(101, 75, pattern), method, {}, true);

    // A GPU searches in another way where a whole cell has settled.
    std::array<Settling, size_t{25} * 18> settled;
    for (Settling& block : settled)
      block = random() % 32 != 0 ? Settling::kSettled : Settling::kUnsettled;
    expect_exact_groups(Matrix(101, 75, pattern), {}, {settled.data(), 25, 18});
  }
}

TEST(no_block_past_the_edge_is_found) {
  // A dark reference among bright blocks gives the greatest keys.
  const auto spot = [](int x, int y) { return x >= 84 && x < 92 && y >= 32 && y < 40 ? -64 : 63; };
  for (const Method& method : {Method{}, Method{.search_radius = 21}})
    expect_exact_groups(Matrix(100, 75, spot), method);
}

TEST(random_searches_find_exactly_the_references_groups) {
  std::mt19937 random(9);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 24; trial++) {
    const Method method{Preset::kBalanced, Basis::kPreset, 2 + below(7), below(45), 4 << below(4)};
    const int length = 13 + below(150);
    const int breadth = 13 + below(16);
    const auto value = [&](int, int) { return below(16) - 8; };
    expect_exact_groups(
        trial % 2 == 0 ? Matrix(length, breadth, value) : Matrix(breadth, length, value), method);
  }
}

}  // namespace
}  // namespace cudafilters::test

// Typed settings and their equality, and the choice of a GPU.
#include <algorithm>

#include "tests/support/suite.h"
#include "tools/common/failure.h"
#include "tools/common/gpus.h"
#include "tools/restream/config/config.h"
#include "tools/restream/config/key_file.h"

namespace cudafilters::test {
namespace {

namespace config = restream::config;
using common::GpuChoice;
using common::GpuLease;

const std::string kDoor = "[camera door]\nsource=rtsp://127.0.0.1/a\n";

config::Config parse(const std::string& text, const config::Entries& flags = {}) {
  return config::make_config(config::parse_key_file(text, "file"), flags);
}

config::CameraSettings camera(const std::string& text) { return parse(text).cameras.at(0); }

TEST(where_a_setting_is_written_does_not_affect_equality) {
  const std::string lines = "bitrate=500\ngpu=1\ncudabm3d.sigma=3\nregions=0,0,8,8\n";
  const config::CameraSettings own = camera(kDoor + lines);
  ck_assert(own != camera(kDoor));
  ck_assert(own == camera("# a comment\n\n" + kDoor + lines));
  ck_assert(own == camera("[defaults]\n" + lines + kDoor));
  ck_assert(own == camera("[defaults]\ncudabm3d.sigma=9\ngpu=2\n" + kDoor + lines));
  ck_assert(own == camera(kDoor + lines + "[camera yard]\nsource=rtsp://127.0.0.1/b\n"));
  ck_assert(own == camera(kDoor + "cudagaussianblur.regions=0,0,8,8\ncudabm3d.sigma=3\ngpu=1\n" +
                          "bitrate=500\n"));
  const config::Entry flag{config::Scope::kCamera, "door", {"bitrate", "900", {"--set"}}};
  ck_assert(parse(kDoor + "bitrate=500", {flag}).cameras[0] == camera(kDoor + "bitrate=900"));
}

TEST(regions_keep_the_size_that_they_were_drawn_for) {
  const std::string small = "regions-size=64x48\n";
  const std::string large = "regions-size=640x480\n";
  const std::string regions = "regions=0,0,8,8\n";
  const config::Config shared = parse("[defaults]\n" + regions + small + kDoor + large);
  ck_assert(shared.cameras[0] == camera(kDoor + regions + small) && shared.notices.size() == 1);
  // Regions with no size beside them take the one that there is.
  ck_assert(camera("[defaults]\n" + regions + kDoor + large) == camera(kDoor + regions + large));
  ck_assert(camera("[defaults]\n" + small + kDoor + regions) == camera(kDoor + regions + small));
}

TEST(spellings_of_one_value_are_equal) {
  ck_assert(camera(kDoor + "Audio = NO\ntransport=TCP") ==
            camera(kDoor + "audio=0\ntransport=tcp"));
  ck_assert(camera(kDoor + "bitrate=4000\ngpu=auto\nhide-people=false") == camera(kDoor));
  ck_assert(camera("[camera door]\nsource=RTSP://me:a%2Fb@127.0.0.1/a") ==
            camera(kDoor + "user=me\npassword=a/b"));
}

TEST(each_key_affects_equality) {
  std::vector<config::CameraSettings> seen{camera(kDoor),
                                           camera("[camera yard]\nsource=rtsp://127.0.0.1/a"),
                                           camera("[camera door]\nsource=rtsp://127.0.0.1/b")};
  for (const char* line :
       {"user=me", "password=x", "transport=udp", "latency=5", "timeout=5", "audio=no",
        "bitrate=99", "gpu=none", "gpu=0", "gpu=1", "hide-people=yes", "regions=0,0,8,8",
        "regions=0,0,8,9", "cudabm3d.sigma=3", "cudagaussianblur.sigma=3"})
    seen.push_back(camera(kDoor + line));
  for (const auto& settings : seen) ck_assert_int_eq(std::ranges::count(seen, settings), 1);

  std::vector<config::ServerSettings> servers;
  for (const char* lines : {"", "address=::1", "port=1", "status-interval=1", "user=a\npassword=a",
                            "user=b\npassword=a", "user=a\npassword=b"})
    servers.push_back(parse(kDoor + "[server]\n" + lines).server);
  for (const auto& settings : servers) ck_assert_int_eq(std::ranges::count(servers, settings), 1);
}

TEST(defaults_for_masks_do_not_change_a_camera_without_one) {
  const std::string defaults = "[defaults]\ncudagaussianblur.fill=blur\ncudagaussianblur.sigma=9\n";
  const config::Config plain = parse(defaults + kDoor);
  ck_assert(plain.cameras[0] == camera(kDoor));
  ck_assert_int_eq(plain.skipped_defaults.size(), 2);
  ck_assert_int_eq(camera(defaults + kDoor + "hide-people=1").filters.properties.size(), 2);
  // The camera's own blur stays, and so does a default blur that says nothing of masks.
  const std::string blur = "cudagaussianblur.sigma=2\n";
  ck_assert(camera(defaults + kDoor + blur) == camera(kDoor + blur));
  ck_assert(camera("[defaults]\n" + blur + kDoor) == camera(kDoor + blur));
}

// A machine with a given number of GPUs.
struct Machine {
  int gpus;
  int opened = 0;
  common::GpuPool pool{[this](int id) {
    if (id >= gpus) throw common::Failure("No more.");
    opened++;
    return Owned<GstContext>();
  }};
};

const GpuChoice kAuto;
const GpuChoice kNone{GpuChoice::Mode::kNone};
GpuChoice fixed(int id) { return {GpuChoice::Mode::kFixed, id, {"line 7"}}; }

// -1 stands for the CPU.
std::vector<int> ids(const std::vector<GpuLease>& leases) {
  std::vector<int> result(leases.size());
  std::ranges::transform(leases, result.begin(), [](auto& gpu) { return gpu ? gpu->id : -1; });
  return result;
}

TEST(automatic_choices_fill_in_around_fixed_ones) {
  Machine machine{3};
  ck_assert(ids(machine.pool.assign({kAuto, fixed(0), kAuto, kAuto, kNone})) ==
            std::vector({1, 0, 2, 0, -1}));
  ck_assert(ids(Machine{0}.pool.assign({kAuto, kNone})) == std::vector({-1, -1}));
}

TEST(a_gpu_is_opened_once_and_only_when_it_gets_a_user) {
  Machine machine{8};
  const std::vector<GpuLease> first = machine.pool.assign({kNone, kAuto, kNone});
  ck_assert_int_eq(machine.opened, 1);
  ck_assert(ids(machine.pool.assign({kAuto})) == std::vector{1});
  ck_assert(ids(machine.pool.assign({kAuto})) == std::vector{1});
  ck_assert_int_eq(machine.opened, 2);
}

TEST(a_released_lease_frees_its_gpu) {
  Machine machine{2};
  std::vector<GpuLease> leases = machine.pool.assign({kAuto, kAuto, kAuto, kAuto});
  leases[3].reset();
  ck_assert(ids(machine.pool.assign({kAuto, kAuto})) == std::vector({1, 0}));
}

TEST(a_missing_gpu_is_an_error_with_its_origin_and_cause) {
  std::string message;
  try {
    Machine{2}.pool.assign({fixed(2)});
  } catch (const common::ConfigError& error) {
    message = error.what();
  }
  ck_assert_str_eq(message.c_str(), "line 7: there is no GPU 2 that CUDA can use. No more.");
}

}  // namespace
}  // namespace cudafilters::test

// Which reloads would do harm if their file were only partly written.
#include "tools/restream/reload/loader.h"

#include <glib/gstdio.h>

#include <fstream>

#include "tests/support/suite.h"

namespace cudafilters::test {
namespace {

TEST(no_first_part_of_a_file_passes_for_harmless_if_it_lacks_a_camera_a_mask_or_the_login) {
  const std::string mask = "regions-size=1x1\nregions=0,0,1,0.5\n";
  const std::string running = "[defaults]\ngpu=none\n[camera a]\nsource=rtsp://127.0.0.1/a\n" +
                              mask + "[camera b]\nsource=rtsp://127.0.0.1/b\n" + mask +
                              "[server]\nuser=nvr\npassword=5ecret\n";
  const std::string added = "[camera c]\nsource=rtsp://127.0.0.1/c\n";
  g_autofree char* folder = g_dir_make_tmp(nullptr, nullptr);
  const std::string path = std::string(folder) + "/cameras.conf";
  const auto save = [&](const std::string& text) { std::ofstream(path) << text; };
  common::GpuPool gpus;
  restream::reload::Loader loader({.key_file = path, .entries = {}}, gpus);
  save(running);
  ck_assert_int_eq(loader.accept(loader.read()).cameras.size(), 2);

  const auto is_taken_at_once = [&](const std::string& text) {
    save(text);
    try {
      return !loader.is_harmful_if_partial(loader.read());
    } catch (const common::ConfigError&) {
      return false;
    }
  };
  for (size_t size = 0; size < running.size(); size++)
    ck_assert_msg(!is_taken_at_once(running.substr(0, size)), "%zu bytes were taken", size);
  ck_assert(!is_taken_at_once(running + added));
  ck_assert(is_taken_at_once(running + added + mask));
  ck_assert(is_taken_at_once(running));
  g_remove(path.c_str());
  g_rmdir(folder);
}

}  // namespace
}  // namespace cudafilters::test

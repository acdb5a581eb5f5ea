// The restreamer's key file. Whatever is accepted must name cameras, with no login left in a URL.
#include "tools/restream/config/config.h"

#include <set>

#include "tests/fuzz/target.h"
#include "tools/restream/config/key_file.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudafilters::restream::config;
  Config config;
  try {
    config = make_config(parse_key_file({data, data + size}, "file"), {});
  } catch (const cudafilters::common::ConfigError& error) {
    cudafilters::test::expect_readable(error);
    return 0;
  }
  g_assert_true(config.server.login.user.empty() == config.server.login.password.empty());
  g_assert_false(config.cameras.empty());
  std::set<std::string> names;
  for (const CameraSettings& camera : config.cameras) {
    g_autofree char* in_a_url = g_uri_escape_string(camera.name.c_str(), nullptr, FALSE);
    g_assert_true(!camera.name.empty() && camera.name == in_a_url);
    g_assert_true(names.insert(camera.name).second);
    if (camera.source.kind == SourceKind::kFile) continue;
    g_autoptr(GUri) uri =
        g_uri_parse(camera.source.location.c_str(), G_URI_FLAGS_PARSE_RELAXED, nullptr);
    g_assert_true(uri != nullptr && g_uri_get_userinfo(uri) == nullptr);
  }
  return 0;
}

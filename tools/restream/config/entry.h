// One line of the key file, or one flag, before its value has a type.
#pragma once

#include <map>
#include <tuple>

#include "tools/common/setting.h"

namespace cudafilters::restream::config {

enum class Scope { kServer, kDefaults, kCamera };

struct Entry {
  Scope scope = Scope::kServer;
  std::string camera;  // for kCamera
  // The key is empty for a [camera NAME] line, which only declares that the camera exists.
  common::Setting setting;
};
using Entries = std::vector<Entry>;
// By scope, camera and key. In this order the defaults come before any camera's own settings.
using Table = std::map<std::tuple<Scope, std::string, std::string>, common::Setting>;

// Throws ConfigError unless the name can stand in a URL as it is.
void check_camera_name(const std::string& name, const std::string& origin);

}  // namespace cudafilters::restream::config

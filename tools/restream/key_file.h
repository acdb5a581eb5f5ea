#pragma once

#include <string>

#include "tools/restream/setting.h"

namespace cudafilters::restream {

// Both throw ConfigError. `name` is what messages call the text.
Settings parse_key_file(const std::string& text, const std::string& name);
Settings read_key_file(const std::string& path);

}  // namespace cudafilters::restream

#pragma once

#include <string>

#include "tools/restream/config/entry.h"

namespace cudafilters::restream::config {

// Both throw ConfigError. `name` is what messages call the text.
Entries parse_key_file(const std::string& text, const std::string& name);
Entries read_key_file(const std::string& path);

}  // namespace cudafilters::restream::config

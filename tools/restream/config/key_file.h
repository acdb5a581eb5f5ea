#pragma once

#include <functional>
#include <string>

#include "tools/restream/config/entry.h"

namespace cudafilters::restream::config {

// Throws ConfigError. `name` is what messages call the text.
Entries parse_key_file(const std::string& text, const std::string& name);

// Takes a path, and the origin of the setting that names it.
using ReadFile = std::function<std::string(const std::string&, const std::string&)>;
// Turns each password-file into the password that it holds. Throws ConfigError.
void read_password_files(Entries& entries, const ReadFile& read);

}  // namespace cudafilters::restream::config

#pragma once

#include <optional>
#include <string>

#include "tools/restream/config/entry.h"

namespace cudafilters::restream::config {

struct CommandLine {
  std::optional<std::string> key_file;
  Entries entries;
  bool only_check = false;
  bool only_version = false;
};

// Throws ConfigError. After --help, it ends the program.
CommandLine parse_command_line(char** argv);

}  // namespace cudafilters::restream::config

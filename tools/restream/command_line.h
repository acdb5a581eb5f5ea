#pragma once

#include <optional>
#include <string>

#include "tools/restream/setting.h"

namespace cudafilters::restream {

struct CommandLine {
  std::optional<std::string> key_file;
  Settings settings;
  bool only_check = false;
};

// Throws ConfigError. After --help, it ends the program.
CommandLine parse_command_line(char** argv);

}  // namespace cudafilters::restream

// One line of the key file, or one flag, before it is understood.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace cudafilters::restream {

struct Setting {
  enum class Scope { kServer, kEveryCamera, kCamera };

  Scope scope = Scope::kServer;
  std::string camera;  // for kCamera
  std::string key;     // in lower case
  std::string value;
  std::string place;  // for messages: "FILE, line 3", or the flag
};
using Settings = std::vector<Setting>;

class ConfigError : public std::runtime_error {
 public:
  ConfigError(const std::string& place, const std::string& problem)
      : std::runtime_error(place + ": " + problem) {}
  ConfigError(const Setting& setting, const std::string& problem)
      : ConfigError(setting.place, problem) {}
};

std::string stripped(const std::string& text);
std::string lower_case(const std::string& text);
// The text in quotes for a message, unless it could be a misplaced URL with a password.
std::string quoted(const std::string& text);
// Throws ConfigError unless the name can stand in a URL as it is.
void check_camera_name(const std::string& name, const std::string& place);

// These throw ConfigError for a value that is not one of those allowed.
int to_number(const Setting& setting, int least, int most);
bool to_boolean(const Setting& setting);
size_t to_choice(const Setting& setting, const std::vector<std::string>& choices);

std::string joined(const std::vector<std::string>& words);

}  // namespace cudafilters::restream

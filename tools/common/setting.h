// KEY=VALUE as the user wrote it, and the parsers that give a value its type.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace cudafilters::common {

// Where a setting was written, for error messages: "FILE, line 3", or a flag.
struct Origin {
  std::string text;

  // All origins are equal, so that moving a line does not change the settings that it makes.
  bool operator==(const Origin& /*other*/) const { return true; }
};

struct Setting {
  std::string key;  // in lower case
  std::string value;
  Origin origin;

  bool operator==(const Setting&) const = default;
};

class ConfigError : public std::runtime_error {
 public:
  ConfigError(const std::string& origin, const std::string& problem)
      : std::runtime_error(origin + ": " + problem) {}
  ConfigError(const Setting& setting, const std::string& problem)
      : ConfigError(setting.origin.text, problem) {}
};

// These throw ConfigError for a value that is not one of those allowed.
int to_number(const Setting& setting, int min, int max);
bool to_boolean(const Setting& setting);
size_t to_choice(const Setting& setting, const std::vector<std::string>& choices);

std::string stripped(const std::string& text);
std::string lower_case(const std::string& text);
std::string joined(const std::vector<std::string>& words);
// Whether the text is at most 64 ASCII letters, digits and characters of `punctuation`.
bool is_plain_word(const std::string& text, std::string_view punctuation);
// The text in quotes, for a message. Text that could be a URL with a password becomes "this".
std::string quoted(const std::string& text);
// The same for an unknown word, if it is like a known one. Any other could be a password that has
// strayed from its key.
std::string quoted_if_like(const std::string& word, const std::vector<std::string>& known);

}  // namespace cudafilters::common

#include "tools/common/setting.h"

#include <glib.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace cudafilters::common {
namespace {

// Levenshtein's.
size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); i++) {
      const size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

int to_number(const Setting& setting, int min, int max) {
  gint64 number = 0;
  if (g_ascii_string_to_signed(setting.value.c_str(), 10, min, max, &number, nullptr) != FALSE)
    return static_cast<int>(number);
  throw ConfigError(setting, setting.key + " takes a whole number from " + std::to_string(min) +
                                 " to " + std::to_string(max) + ", not " + quoted(setting.value));
}

bool to_boolean(const Setting& setting) {
  return to_choice(setting, {"true", "false", "yes", "no", "on", "off", "1", "0"}) % 2 == 0;
}

size_t to_choice(const Setting& setting, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(setting.value));
  if (found != choices.end()) return found - choices.begin();
  throw ConfigError(
      setting, setting.key + " takes one of " + joined(choices) + ", not " + quoted(setting.value));
}

std::string stripped(const std::string& text) {
  g_autofree char* copy = g_strdup(text.c_str());
  return g_strstrip(copy);
}

std::string lower_case(const std::string& text) {
  g_autofree char* lower = g_ascii_strdown(text.c_str(), -1);
  return lower;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

bool is_plain_word(const std::string& text, std::string_view punctuation) {
  constexpr size_t kMaxLength = 64;
  return text.size() <= kMaxLength && std::all_of(text.begin(), text.end(), [&](char letter) {
           return g_ascii_isalnum(letter) || punctuation.find(letter) != std::string_view::npos;
         });
}

std::string quoted(const std::string& text) {
  return is_plain_word(text, " _.,#+-") ? "'" + text + "'" : "this";
}

std::string quoted_if_like(const std::string& word, const std::vector<std::string>& known) {
  const bool is_like = std::ranges::any_of(known, [&](const std::string& other) {
    return edit_distance(lower_case(word), other) <= (other.size() + 1) / 3;
  });
  return is_like ? quoted(word) : "this";
}

}  // namespace cudafilters::common

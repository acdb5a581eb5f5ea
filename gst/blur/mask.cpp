#include "gst/blur/mask.h"

#include <algorithm>

#include "kernels/core/backend.h"

namespace cudafilters::blur {
namespace {

// The caller frees the result. Text that is not UTF-8 is folded as ASCII.
char* folded(const char* name) {
  return g_utf8_validate(name, -1, nullptr) != FALSE ? g_utf8_casefold(name, -1)
                                                     : g_ascii_strdown(name, -1);
}

}  // namespace

BoxTypes BoxTypes::parse(std::string_view text) {
  g_autofree char* all = folded(std::string(text).c_str());
  g_auto(GStrv) names = g_strsplit_set(all, ",;", -1);
  BoxTypes types;
  for (char** name = names; *name != nullptr; name++) {
    if (*g_strstrip(*name) != '\0') types.folded_names_.emplace_back(*name);
  }
  if (types.folded_names_.empty())
    throw Error("roi-type is empty. Name a type, or * for any, or unset it.");
  return types;
}

bool BoxTypes::contains(GQuark type) const {
  g_autofree char* name = folded(type != 0 ? g_quark_to_string(type) : "");
  // A label from a file with Windows line ends keeps its carriage return.
  g_strstrip(name);
  return std::ranges::any_of(
      folded_names_, [&](const std::string& wanted) { return wanted == "*" || wanted == name; });
}

template <typename Value>
auto MaskSettings::parse(const char* text, Value (*parser)(std::string_view)) -> Property<Value> {
  if (text == nullptr) return nullptr;
  auto parsed = std::make_shared<Parsed<Value>>();
  parsed->text = text;
  try {
    parsed->value = parser(text);
  } catch (const Error& error) {
    parsed->error = error.what();
  }
  return parsed;
}

void MaskSettings::set_regions(const char* text) { regions_ = parse(text, parse_regions); }

void MaskSettings::set_regions_size(const char* text) { size_ = parse(text, parse_size); }

void MaskSettings::set_roi_type(const char* text) { roi_types_ = parse(text, BoxTypes::parse); }

void MaskSettings::check() const {
  const auto check_one = [](const auto& parsed) {
    if (parsed && !parsed->error.empty()) throw Error(parsed->error);
  };
  check_one(regions_);
  check_one(size_);
  check_one(roi_types_);
}

}  // namespace cudafilters::blur

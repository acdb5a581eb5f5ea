#include "tools/denoise/options.h"

#include <glib.h>

#include <array>
#include <set>

namespace cudafilters::denoise {
namespace {

using common::ConfigError;
using common::Setting;

// In the order of Part.
constexpr std::array kPartNames{"sound",       "subtitles", "data",   "attachments", "covers",
                                "other-video", "chapters",  "tags",   "captions",    "dynamic-hdr",
                                "colour",      "depth",     "chroma", "alpha",       "interlacing",
                                "aspect",      "timing",    "damage"};
static_assert(kPartNames.size() == static_cast<size_t>(Part::kDamage) + 1);

Part to_part(const std::string& name) {
  std::string known;
  for (size_t i = 0; i < kPartNames.size(); i++) {
    if (name == kPartNames[i]) return static_cast<Part>(i);
    known += std::string(i > 0 ? ", " : "") + kPartNames[i];
  }
  throw ConfigError("--drop", "expected some of " + known);
}

std::set<Part> to_parts(char** lists) {
  std::set<Part> parts;
  for (char** list = lists; list != nullptr && *list != nullptr; list++) {
    g_auto(GStrv) names = g_strsplit(*list, ",", -1);
    for (char** name = names; *name != nullptr; name++)
      parts.insert(to_part(common::lower_case(common::stripped(*name))));
  }
  return parts;
}

void apply_sets(char** sets, common::FilterSettings& filters) {
  std::set<std::string> given;
  for (char** set = sets; set != nullptr && *set != nullptr; set++) {
    const std::string text = *set;
    const size_t equals = text.find('=');
    if (equals == std::string::npos) throw ConfigError("--set", "expected KEY=VALUE");
    const Setting setting{
        common::canonical_key(common::lower_case(common::stripped(text.substr(0, equals)))),
        common::stripped(text.substr(equals + 1)),
        {"--set"}};
    common::apply_setting(setting, filters);
    // The second value would silently replace a mask.
    if (!given.insert(setting.key).second)
      throw ConfigError(setting,
                        setting.key + " is given twice. Join regions with ; in one value.");
  }
}

std::filesystem::path to_path(const char* argument) {
  g_autofree char* from_uri = g_filename_from_uri(argument, nullptr, nullptr);
  return from_uri != nullptr ? from_uri : argument;
}

}  // namespace

std::string name_of(Part part) { return kPartNames.at(static_cast<size_t>(part)); }

bool is_url(const std::filesystem::path& input) {
  const char* scheme = g_uri_peek_scheme(input.c_str());
  std::error_code ignored;
  return scheme != nullptr &&
         input.native().substr(std::string(scheme).size()).starts_with("://") &&
         !std::filesystem::exists(input, ignored);
}

Options parse_options(char** argv) {
  // Arguments are declared as file names, because GLib passes those on unchanged in any locale.
  g_auto(GStrv) sets = nullptr;
  g_auto(GStrv) drops = nullptr;
  g_auto(GStrv) paths = nullptr;
  g_autofree char* codec = nullptr;
  g_autofree char* quality = nullptr;
  g_autofree char* comparison = nullptr;
  gboolean overwrite = FALSE;
  gboolean only_version = FALSE;
  const std::array<GOptionEntry, 9> entries{{
      {"set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &sets,
       "A setting, such as hide-people=true or cudabm3d.strength=1.5", "KEY=VALUE"},
      {"codec", 0, 0, G_OPTION_ARG_FILENAME, &codec, "A video's codec (the input's)", "NAME"},
      {"quality", 0, 0, G_OPTION_ARG_FILENAME, &quality,
       "From 1 to 100, which is the best (one that looks lossless)", "NUMBER"},
      {"drop", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &drops,
       "What a video may lose, such as sound,data (nothing)", "WHAT"},
      {"compare", 0, 0, G_OPTION_ARG_FILENAME, &comparison,
       "Also write a PNG of one frame, before and after", "FILE"},
      {"overwrite", 0, 0, G_OPTION_ARG_NONE, &overwrite, "Replace files that exist", nullptr},
      {"version", 0, 0, G_OPTION_ARG_NONE, &only_version, "Only print the version", nullptr},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &paths, nullptr, "INPUT OUTPUT"},
      {},
  }};
  g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
  g_option_context_set_summary(
      context,
      "Denoises a video, a photograph or a folder of them, and keeps "
      "everything else.\nA - is YUV4MPEG2 on the standard input or output.");
  g_option_context_add_main_entries(context, entries.data(), nullptr);
  g_auto(GStrv) words = g_strdupv(argv);
  g_autoptr(GError) error = nullptr;
  if (g_option_context_parse_strv(context, &words, &error) == FALSE)
    throw ConfigError("flags", std::string(error->message) + ". See --help.");

  Options options;
  options.only_version = only_version != FALSE;
  if (options.only_version) return options;
  if (paths == nullptr || g_strv_length(paths) != 2 || *paths[0] == '\0' || *paths[1] == '\0')
    throw ConfigError("flags", "expected one INPUT and one OUTPUT. See --help.");
  options.input = to_path(paths[0]);
  options.output = paths[1];
  options.overwrite = overwrite != FALSE;
  apply_sets(sets, options.filters);
  options.dropped = to_parts(drops);
  if (codec != nullptr) options.codec = common::lower_case(codec);
  if (quality != nullptr)
    options.quality = common::to_number({"it", quality, {"--quality"}}, 1, 100);
  if (comparison != nullptr) options.comparison = comparison;
  return options;
}

}  // namespace cudafilters::denoise

#include "tools/restream/config/entry.h"

#include <glib.h>

namespace cudafilters::restream::config {

void check_camera_name(const std::string& name, const std::string& origin) {
  if (g_ascii_isalnum(name[0]) && common::is_plain_word(name, "_.-")) return;
  throw common::ConfigError(
      origin, common::quoted(name) +
                  " cannot be a camera's name. Use up to 64 letters, digits and _ . -,"
                  " starting with a letter or digit.");
}

}  // namespace cudafilters::restream::config

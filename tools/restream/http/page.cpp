#include "tools/restream/http/page.h"

// glib-compile-resources generates it.
GResource* page_get_resource();

namespace cudafilters::restream::http {
namespace {

const char* type_of(const std::string& file) {
  if (file.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (file.ends_with(".css")) return "text/css; charset=utf-8";
  if (file.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

}  // namespace

Reply page_file(const std::string& path) {
  const std::string file = path == "/" ? "/index.html" : path;
  g_autoptr(GBytes) bytes = g_resource_lookup_data(page_get_resource(), file.c_str(),
                                                   G_RESOURCE_LOOKUP_FLAGS_NONE, nullptr);
  if (bytes == nullptr) return {SOUP_STATUS_NOT_FOUND, "There is nothing at this path.\n"};
  gsize size = 0;
  const auto* text = static_cast<const char*>(g_bytes_get_data(bytes, &size));
  return {SOUP_STATUS_OK, {text, size}, type_of(file)};
}

}  // namespace cudafilters::restream::http

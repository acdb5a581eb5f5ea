#pragma once

#include <libsoup/soup.h>

#include <string>

namespace cudafilters::restream::http {

struct Reply {
  SoupStatus status;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

}  // namespace cudafilters::restream::http

#pragma once

#include "tools/restream/http/reply.h"

namespace cudafilters::restream::http {

// The file of page/ that has this URL path, or status 404. The files are part of the program.
Reply page_file(const std::string& path);

}  // namespace cudafilters::restream::http

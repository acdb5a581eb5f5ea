#pragma once

#include "tools/restream/http/reply.h"
#include "tools/restream/ingest/stats.h"

namespace cudafilters::restream::http {

// In Prometheus's text format. They are read without a login, so they hold no message of any kind.
Reply metrics(const ingest::ServiceStats& stats);

}  // namespace cudafilters::restream::http

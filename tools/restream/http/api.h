// The JSON that the page reads. docs/monitoring.md lists its members.
#pragma once

#include "tools/restream/http/reply.h"
#include "tools/restream/ingest/stats.h"

namespace cudafilters::restream::http {

Reply cameras_json(const ingest::ServiceStats& stats);
Reply server_json(const ingest::ServiceStats& stats);

}  // namespace cudafilters::restream::http

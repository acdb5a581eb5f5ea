#pragma once

#include "tools/restream/config/config.h"
#include "tools/restream/ingest/stats.h"
#include "tools/restream/ingest/wanted_filters.h"
#include "tools/restream/stream/preview.h"
#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::ingest {

// What a camera's connections read and write, and what outlives them. Any thread may use each part.
struct Feed {
  explicit Feed(const config::CameraSettings& settings)
      : filters(settings.filters),
        stream(std::make_shared<stream::Stream>(settings.codec)),
        substream(std::make_shared<stream::Stream>(settings.codec)) {}

  WantedFilters filters;
  const std::shared_ptr<stream::Stream> stream, substream;
  const std::shared_ptr<stream::Preview> preview = std::make_shared<stream::Preview>();
  Counters counters;
};

}  // namespace cudafilters::restream::ingest

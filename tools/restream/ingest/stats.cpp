#include "tools/restream/ingest/stats.h"

namespace cudafilters::restream::ingest {

double frame_rate(const CameraStats& earlier, const CameraStats& later) {
  if (later.time <= earlier.time) return 0;
  return static_cast<double>(later.frames - earlier.frames) * GST_SECOND /
         static_cast<double>(later.time - earlier.time);
}

std::string status_line(const CameraStats& earlier, const CameraStats& later) {
  g_autofree char* figures =
      g_strdup_printf("%.1f fps, %" G_GUINT64_FORMAT " dropped, noise %.1f, %d clients",
                      frame_rate(earlier, later), later.drops, later.noise, later.readers);
  return figures + (later.has_signal ? "" : ", no signal: " + later.cause);
}

}  // namespace cudafilters::restream::ingest

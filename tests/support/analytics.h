// Calls GstAnalytics by name, since the tests are built on GStreamer versions that lack it.
#pragma once

#include <dlfcn.h>
#include <gst/gst.h>

namespace cudafilters::test {

// The layout of GstAnalyticsMtd.
struct AnalyticsEntry {
  guint id;
  GstMeta* meta;
};

inline void* analytics() { return dlopen("libgstanalytics-1.0.so.0", RTLD_NOW); }

template <typename Result = gboolean, typename... Arguments>
Result call_analytics(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(analytics(), name))(arguments...);
}

}  // namespace cudafilters::test

#pragma once

#include <glib.h>

namespace cudafilters::restream {

// Makes SIGINT and SIGTERM quit the loop. If the program has not ended some seconds later, or gets
// a second signal, it exits with status 1. SIGHUP is left pending, for the Reloader. Call this
// before any other thread starts.
void quit_on_signals(GMainLoop* loop);

}  // namespace cudafilters::restream

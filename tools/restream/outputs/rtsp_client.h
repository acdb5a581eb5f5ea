// Disconnects RTSP clients safely. gst_rtsp_client_close() frees what the client's own thread may
// be reading, so only that thread may call it.
#pragma once

#include <gst/rtsp-server/rtsp-server.h>

#include <functional>

#include "gst/owned.h"

namespace cudafilters::restream::outputs {

// A pool that gives each client a thread of its own, because a request blocks until its stream's
// next key frame. disconnector_of() works only for the clients of a server with such a pool.
Owned<GstRTSPThreadPool> make_client_thread_pool();

// Returns a function that asks the client's thread to close its connection and end its sessions.
// Any thread may call it, even after the client has gone.
std::function<void()> disconnector_of(GstRTSPClient* client);

}  // namespace cudafilters::restream::outputs

#pragma once

#include "tools/restream/stream/stream.h"

namespace cudafilters::restream::outputs {

// A floating bin that turns a stream into RTP packets, as gst-rtsp-server expects: video from the
// element pay0 and, if the stream has audio now, audio from pay1. It is a reader of the stream for
// as long as it exists. Throws Failure.
Owned<GstElement> make_payloader_bin(stream::Stream& stream);

// Makes the object own the value, which is destroyed when the object is finalized.
void keep_alive_with(gpointer object, const char* key, std::shared_ptr<void> value);

}  // namespace cudafilters::restream::outputs

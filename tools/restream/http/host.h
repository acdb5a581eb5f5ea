#pragma once

#include <string>

namespace cudafilters::restream::http {

// Whether a request's host is one that no stranger can point at a server on this address. A web
// site that points its own name there could otherwise read the pictures, which is DNS rebinding.
bool is_own_host(const std::string& host, const std::string& address);

}  // namespace cudafilters::restream::http

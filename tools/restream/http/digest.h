// The server's side of Digest authentication, RFC 7616, with MD5, which every client has.
//
// SoupAuthDomainDigest is not used because it accepts any nonce, so that a request that was
// overheard once would fetch a camera's picture for ever.
#pragma once

#include <gst/gst.h>

#include <string>

#include "tools/restream/config/config.h"

namespace cudafilters::restream::http {

class Digest {
 public:
  static constexpr GstClockTime kNonceLifetime = 60 * GST_SECOND;

  // A client that is told of a stale nonce tries again without asking its user.
  enum class Verdict { kAccepted, kStale, kRefused };

  explicit Digest(config::Login login);

  // `authorization` is the request's header, or null.
  [[nodiscard]] Verdict check(const char* authorization, const char* method, GUri* uri,
                              GstClockTime now) const;
  // The WWW-Authenticate header that answers a request that was not accepted.
  [[nodiscard]] std::string challenge(Verdict verdict, GstClockTime now) const;

 private:
  // A nonce is its own time with a signature, so none has to be remembered.
  [[nodiscard]] std::string nonce_at(GstClockTime time) const;

  config::Login login_;
  std::string key_;
};

}  // namespace cudafilters::restream::http

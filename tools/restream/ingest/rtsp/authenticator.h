// Answers a camera's challenges by Digest (RFC 7616) or Basic (RFC 7617).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/restream/config/config.h"

namespace cudafilters::restream::ingest::rtsp {

// One WWW-Authenticate header.
struct Challenge {
  bool is_digest = false;
  std::map<std::string, std::string> parameters;  // by their names in lower case

  // Empty if there is no such parameter.
  [[nodiscard]] std::string operator[](const std::string& name) const;
};

// It is for one connection, on which a login that is refused is not sent again. Cameras lock a host
// out after a few.
class Authenticator {
 public:
  explicit Authenticator(config::Login login) : login_(std::move(login)) {}

  // Takes the challenges of a refusal, and returns whether to send the request again.
  bool take_refusal(const std::vector<Challenge>& offers);
  void take_acceptance() { was_accepted_ = challenge_.has_value(); }
  // Whether a login has been sent, and the camera has not accepted it.
  [[nodiscard]] bool awaits_acceptance() const { return challenge_ && !was_accepted_; }

  // The Authorization header for a request, or "" before there has been a challenge.
  std::string authorization(const std::string& method, const std::string& uri,
                            const std::string& client_nonce);

 private:
  config::Login login_;
  std::optional<Challenge> challenge_;
  unsigned nonce_count_ = 0;
  bool was_accepted_ = false;  // since the latest challenge
  bool was_stale_ = false;     // the latest challenge said so
};

}  // namespace cudafilters::restream::ingest::rtsp

#include "tools/restream/ingest/rtsp/authenticator.h"

#include <glib.h>

#include <algorithm>
#include <utility>

namespace cudafilters::restream::ingest::rtsp {
namespace {

using common::lower_case;

std::optional<GChecksumType> hash_of(const Challenge& challenge) {
  const std::string name = lower_case(challenge["algorithm"]);
  if (name.empty() || name == "md5" || name == "md5-sess") return G_CHECKSUM_MD5;
  if (name == "sha-256" || name == "sha-256-sess") return G_CHECKSUM_SHA256;
  return std::nullopt;
}

// The first Digest that can be answered, as the RFC has it. Basic sends the password itself, so it
// is the last resort.
std::optional<Challenge> best_of(const std::vector<Challenge>& offers) {
  auto best = std::ranges::find_if(
      offers, [](const Challenge& offer) { return offer.is_digest && hash_of(offer); });
  if (best == offers.end()) best = std::ranges::find(offers, false, &Challenge::is_digest);
  return best != offers.end() ? std::optional(*best) : std::nullopt;
}

// "auth", "auth-int", or "" for the form of RFC 2069.
std::string protection_of(const Challenge& challenge) {
  g_auto(GStrv) offered = g_strsplit_set(lower_case(challenge["qop"]).c_str(), ", ", -1);
  for (const char* name : {"auth", "auth-int"}) {
    if (g_strv_contains(offered, name) != FALSE) return name;
  }
  return {};
}

std::string in_quotes(const std::string& text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    if (letter != '\r' && letter != '\n') result += letter;
  }
  return result + '"';
}

}  // namespace

std::string Challenge::operator[](const std::string& name) const {
  const auto found = parameters.find(name);
  return found != parameters.end() ? found->second : "";
}

bool Authenticator::take_refusal(const std::vector<Challenge>& offers) {
  const std::optional<Challenge> offer = best_of(offers);
  if (!offer || login_.user.empty()) return false;
  // A nonce expires, and not every camera then says that it is stale.
  const bool is_stale = lower_case((*offer)["stale"]) == "true" && !was_stale_;
  if (challenge_ && !was_accepted_ && !is_stale) return false;
  challenge_ = offer;
  nonce_count_ = 0;
  was_accepted_ = false;
  was_stale_ = is_stale;
  return true;
}

std::string Authenticator::authorization(const std::string& method, const std::string& uri,
                                         const std::string& client_nonce) {
  if (!challenge_) return {};
  const Challenge& challenge = *challenge_;
  if (!challenge.is_digest) {
    const std::string pair = login_.user + ":" + login_.password;
    g_autofree char* encoded =
        g_base64_encode(reinterpret_cast<const guchar*>(pair.data()), pair.size());
    return std::string("Basic ") + encoded;
  }

  const auto hash = [type = hash_of(challenge).value_or(G_CHECKSUM_MD5)](const std::string& text) {
    g_autofree char* digits = g_compute_checksum_for_string(type, text.c_str(), -1);
    return std::string(digits);
  };
  const std::string realm = challenge["realm"];
  const std::string nonce = challenge["nonce"];
  const std::string protection = protection_of(challenge);
  const bool is_session = lower_case(challenge["algorithm"]).ends_with("-sess");
  g_autofree char* count = g_strdup_printf("%08x", ++nonce_count_);

  std::string secret = hash(login_.user + ":" + realm + ":" + login_.password);
  if (is_session) secret = hash(secret + ":" + nonce + ":" + client_nonce);
  // None of our requests has a body.
  const std::string request = method + ":" + uri + (protection == "auth-int" ? ":" + hash("") : "");
  const std::string nonces =
      protection.empty() ? nonce : nonce + ":" + count + ":" + client_nonce + ":" + protection;
  const bool hides_user = lower_case(challenge["userhash"]) == "true";

  std::string header =
      "Digest username=" + in_quotes(hides_user ? hash(login_.user + ":" + realm) : login_.user) +
      ", realm=" + in_quotes(realm) + ", nonce=" + in_quotes(nonce) + ", uri=" + in_quotes(uri) +
      ", response=" + in_quotes(hash(secret + ":" + nonces + ":" + hash(request)));
  if (!challenge["algorithm"].empty()) header += ", algorithm=" + challenge["algorithm"];
  if (challenge.parameters.contains("opaque"))
    header += ", opaque=" + in_quotes(challenge["opaque"]);
  if (!protection.empty()) header += ", qop=" + protection + ", nc=" + count;
  if (!protection.empty() || is_session) header += ", cnonce=" + in_quotes(client_nonce);
  if (hides_user) header += ", userhash=true";
  return header;
}

}  // namespace cudafilters::restream::ingest::rtsp

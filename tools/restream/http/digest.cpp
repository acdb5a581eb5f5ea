#include "tools/restream/http/digest.h"

#include <libsoup/soup.h>

#include <memory>
#include <random>
#include <string_view>

namespace cudafilters::restream::http {
namespace {

const std::string kRealm = "cudafilters-restream";
constexpr std::string_view kScheme = "Digest ";

std::string md5(const std::string& text) {
  g_autofree char* sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, text.c_str(), -1);
  return sum;
}

// The time that it takes does not tell how much of a guess was right.
bool is_same_secret(const std::string& given, const std::string& secret) {
  if (given.size() != secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); i++) difference |= given[i] ^ secret[i];
  return difference == 0;
}

bool refers_to(const std::string& reference, GUri* uri) {
  g_autoptr(GUri) resolved =
      g_uri_parse_relative(uri, reference.c_str(), g_uri_get_flags(uri), nullptr);
  return resolved != nullptr && g_strcmp0(g_uri_get_path(resolved), g_uri_get_path(uri)) == 0 &&
         g_strcmp0(g_uri_get_query(resolved), g_uri_get_query(uri)) == 0;
}

}  // namespace

Digest::Digest(config::Login login) : login_(std::move(login)) {
  std::random_device random;
  for (int i = 0; i < 8; i++) key_ += std::to_string(random());
}

Digest::Verdict Digest::check(const char* authorization, const char* method, GUri* uri,
                              GstClockTime now) const {
  if (authorization == nullptr ||
      g_ascii_strncasecmp(authorization, kScheme.data(), kScheme.size()) != 0)
    return Verdict::kRefused;
  const std::unique_ptr<GHashTable, void (*)(GHashTable*)> parameters(
      soup_header_parse_param_list(authorization + kScheme.size()), soup_header_free_param_list);
  const auto given = [&](const char* name) -> std::string {
    const auto* value = static_cast<const char*>(g_hash_table_lookup(parameters.get(), name));
    return value != nullptr ? value : "";
  };

  const std::string nonce = given("nonce");
  const std::string expected = md5(md5(login_.user + ":" + kRealm + ":" + login_.password) + ":" +
                                   nonce + ":" + given("nc") + ":" + given("cnonce") +
                                   ":auth:" + md5(std::string(method) + ":" + given("uri")));
  if (!is_same_secret(given("response"), expected) || !refers_to(given("uri"), uri))
    return Verdict::kRefused;

  const GstClockTime issued = g_ascii_strtoull(nonce.c_str(), nullptr, 10);
  const bool is_fresh = is_same_secret(nonce, nonce_at(issued)) && now < issued + kNonceLifetime;
  return is_fresh ? Verdict::kAccepted : Verdict::kStale;
}

std::string Digest::challenge(Verdict verdict, GstClockTime now) const {
  return R"(Digest realm=")" + kRealm + R"(", qop="auth", algorithm=MD5, nonce=")" + nonce_at(now) +
         (verdict == Verdict::kStale ? R"(", stale=true)" : R"(")");
}

std::string Digest::nonce_at(GstClockTime time) const {
  const std::string text = std::to_string(time);
  g_autofree char* signature =
      g_compute_hmac_for_string(G_CHECKSUM_SHA256, reinterpret_cast<const guchar*>(key_.data()),
                                key_.size(), text.c_str(), -1);
  return text + "-" + signature;
}

}  // namespace cudafilters::restream::http

#include "tools/restream/config/source.h"

#include <glib.h>

#include <algorithm>

namespace cudafilters::restream::config {
namespace {

using common::ConfigError;
using common::Setting;

bool matches(const char* pattern, const std::string& text) {
  return g_utf8_validate(text.c_str(), -1, nullptr) != FALSE &&
         g_regex_match_simple(pattern, text.c_str(), {}, {}) != FALSE;
}

std::string unescaped(const std::string& text) {
  // A % that starts no escape is part of a password that was pasted as it is.
  g_autofree char* plain = g_uri_unescape_string(text.c_str(), nullptr);
  return plain != nullptr ? plain : text;
}

void set_file(SourceSettings& source, const std::string& text) {
  g_autofree char* path = g_filename_from_uri(text.c_str(), nullptr, nullptr);
  source.location = path != nullptr ? path : text;
  source.kind = SourceKind::kFile;
}

// Moves the login out of what follows a URL's scheme. It ends at the last @ before one of `ends`.
void take_login(std::string& rest, const char* ends, Login& login) {
  const size_t at = rest.rfind('@', rest.find_first_of(ends));
  if (at == std::string::npos) return;
  const size_t colon = std::min(rest.find(':'), at);
  login.user = unescaped(rest.substr(0, colon));
  if (colon < at) login.password = unescaped(rest.substr(colon + 1, at - colon - 1));
  rest.erase(0, at + 1);
}

// With a / in the password, as in admin:12/34@10.0.0.2/live, a name stands where the host should,
// and a host follows an @ in what seems to be the path.
bool has_slash_in_password(const std::string& rest) {
  const std::string no_address = R"((?!(localhost|[\d.]+|\[.*\])[:/]))";
  const std::string host = R"((\d+(\.\d+){3}|[[:alpha:]][\w.-]*)(:\d+)?(/|$))";
  return matches(("^" + no_address + "[^/]*/[^=]*[^=/]@" + host).c_str(), rest);
}

std::string scheme_of(const std::string& url) {
  return common::lower_case(url.substr(0, url.find("://") + 3));
}

// Checks the setting's URL, and returns it without its login. `subject` is what messages call it.
std::string parse_url(const Setting& setting, const std::string& subject, Login& login) {
  const std::string scheme = scheme_of(setting.value);
  const bool is_rtsp = scheme.starts_with("rtsp");
  std::string rest = setting.value.substr(scheme.size());
  // People leave @, # and ? unescaped in a camera's password. Other URIs have a query with no path.
  take_login(rest, is_rtsp ? "/" : "/?", login);
  if (matches(R"([\p{Z}\p{C}])", rest)) {
    throw ConfigError(setting, subject +
                                   " has a space or an invisible character in or after it. Put a "
                                   "comment on a line of its own, and write a space as %20.");
  }
  // SRT's own form of a stream id starts with #, which would end the query.
  for (size_t at = 0; scheme == "srt://" && (at = rest.find('#')) != std::string::npos;)
    rest.replace(at, 1, "%23");
  g_autoptr(GUri) uri = g_uri_parse((scheme + rest).c_str(), G_URI_FLAGS_PARSE_RELAXED, nullptr);
  const bool lacks_host = uri == nullptr || (is_rtsp && *g_uri_get_host(uri) == '\0');
  if (lacks_host || has_slash_in_password(rest)) {
    throw ConfigError(setting, subject +
                                   " has no valid host and port. Write a / in a password as %2F, "
                                   "and an @ in a path as %40.");
  }
  return scheme + rest;
}

}  // namespace

void set_source(CameraSettings& camera, const Setting& setting) {
  SourceSettings& source = camera.source;
  source.origin = setting.origin;
  const std::string scheme = scheme_of(setting.value);
  if (!matches("^[a-z][a-z0-9+.-]+://$", scheme) || scheme == "file://")
    return set_file(source, setting.value);

  source.kind = scheme == "rtsp://" || scheme == "rtsps://" ? SourceKind::kRtsp : SourceKind::kUri;
  const std::string subject = "the URL of " + camera.name;
  // These would reach rtspsrc with none of our care for logins.
  if (source.kind == SourceKind::kUri && scheme.starts_with("rtsp"))
    throw ConfigError(
        setting,
        subject + " must start with rtsp:// or rtsps://. The key transport chooses TCP or UDP.");
  source.location = parse_url(setting, subject, source.login);
}

void set_publish(CameraSettings& camera, const Setting& setting) {
  using enum PublishTarget::Protocol;
  const std::string scheme = scheme_of(setting.value);
  if (!matches("^(rtsps?|rtmps?|srt)://$", scheme)) {
    throw ConfigError(setting,
                      "publish takes a URL that starts with rtsp, rtsps, rtmp, rtmps or srt");
  }
  PublishTarget& target = camera.publish.emplace();
  target.protocol = scheme.starts_with("rtsp") ? kRtsp : scheme.starts_with("rtmp") ? kRtmp : kSrt;
  target.location = parse_url(setting, "the URL to publish to", target.login);
  if (target.protocol == kSrt && !target.login.user.empty())
    throw ConfigError(setting, "SRT has no user. Put the login in streamid, or use passphrase.");
}

// It takes the whole line that openssl prints, too.
void set_tls_fingerprint(CameraSettings& camera, const Setting& setting) {
  std::string digits = common::lower_case(setting.value.substr(setting.value.rfind('=') + 1));
  std::erase_if(digits, [](char letter) { return letter == ':' || letter == ' '; });
  if (!matches("^[0-9a-f]{64}$", digits)) {
    throw ConfigError(setting,
                      "tls-fingerprint takes the 32 pairs of digits that openssl x509 -noout "
                      "-fingerprint -sha256 prints");
  }
  camera.source.tls_fingerprint = digits;
}

}  // namespace cudafilters::restream::config

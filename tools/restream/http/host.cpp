#include "tools/restream/http/host.h"

#include <gio/gio.h>

#include "gst/owned.h"

namespace cudafilters::restream::http {

bool is_own_host(const std::string& host, const std::string& address) {
  const auto is = [&](const std::string& name) {
    return g_ascii_strcasecmp(host.c_str(), name.c_str()) == 0;
  };
  if (g_hostname_is_ip_address(host.c_str()) || is("localhost")) return true;
  // The local network can answer for the machine's name. That gains it nothing only if it can
  // reach the server anyway.
  const Owned<GInetAddress> listening(g_inet_address_new_from_string(address.c_str()));
  if (!listening || g_inet_address_get_is_loopback(listening.get())) return false;
  const std::string machine = g_get_host_name();
  return is(machine) || is(machine + ".local");
}

}  // namespace cudafilters::restream::http

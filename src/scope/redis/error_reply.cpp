#include "scope/redis/error_reply.h"

#include <algorithm>
#include <cassert>

#include "os/ipc/socket.h"
#include "util/format.h"
#include "util/number.h"

namespace retry {
namespace {

constexpr std::size_t kMaxErrorReplyLength = 200;
constexpr std::string_view kPasswordMask = "***";

void mask_password(std::string& text, std::string_view password) {
  if (password.empty()) return;
  for (std::size_t offset = text.find(password); offset != std::string::npos;
       offset = text.find(password, offset + kPasswordMask.size())) {
    text.replace(offset, password.size(), kPasswordMask);
  }
}

}  // namespace

bool is_redirection(std::string_view error_reply) { return error_reply.starts_with("MOVED "); }

ParseResult<RedisAddress> parse_redirection(RedisAddress address, std::string_view error_reply) {
  assert(is_redirection(error_reply));
  const std::string_view target = error_reply.substr(error_reply.rfind(' ') + 1);
  const std::size_t colon = target.rfind(':');
  const auto port = parse_integer<std::uint16_t>(target.substr(colon + 1));
  const std::string host{target.substr(0, colon)};
  if (colon == std::string_view::npos || !port || (host.empty() && address.host.empty())) {
    return std::unexpected{"Redis sent a MOVED redirection without a valid address"};
  }
  if (!host.empty()) {
    // Hosted clusters identify their nodes by IP address, but present a certificate for the
    // cluster's host name.
    const bool is_ip_address = !parse_ip_address(host).empty();
    address.certificate_name =
        is_ip_address ? address.certificate_name.value_or(address.host) : host;
    address.host = host;
  }
  address.port = *port;
  address.socket_path.clear();
  return address;
}

std::string format_error_reply(std::string_view error_reply, std::string_view password) {
  if (error_reply.starts_with("ASK ")) return "Redis is migrating the scope to another node";

  // These two markers precede the command's arguments and a position in the Lua script.
  std::string text{error_reply.substr(0, error_reply.find(", with args"))};
  text.resize(std::min(text.size(), text.find(" script: ")));
  mask_password(text, password);
  if (text.ends_with('.')) text.pop_back();
  return "Redis error: " + escape_control_characters(text.substr(0, kMaxErrorReplyLength));
}

}  // namespace retry

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "util/error.h"

namespace retry {

struct DirectoryStoreAddress {
  std::optional<std::string> path{};  // std::nullopt selects the user's XDG state directory.
};

// The paths of the PEM files for a TLS connection.
struct TlsFiles {
  // The CA certificates. std::nullopt selects $SSL_CERT_FILE or the system's bundle.
  std::optional<std::string> ca_file{};
  std::optional<std::string>
      certificate_file{};  // The client certificate, if the server requires one.
  std::optional<std::string>
      key_file{};  // The private key, unless the certificate file contains it.
};

struct RedisAddress {
  std::string host{};
  std::uint16_t port = 6379;
  std::string socket_path{};  // If not empty, it is used instead of `host` and `port`.
  std::string user{};
  std::optional<std::string> password{};
  unsigned database = 0;
  std::optional<TlsFiles> tls{};  // std::nullopt disables TLS.
  // The name for which the server's certificate is verified. std::nullopt selects `host`.
  std::optional<std::string> certificate_name{};
};

using StoreAddress = std::variant<DirectoryStoreAddress, RedisAddress>;

// Parses the value of --store. An error message never quotes `text`, which may contain a password.
ParseResult<StoreAddress> parse_store_address(std::string_view text);

bool has_password(const StoreAddress& address);

}  // namespace retry

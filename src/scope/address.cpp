#include "scope/address.h"

#include <algorithm>
#include <array>
#include <utility>

#include "os/fs/file_info.h"
#include "os/fs/path.h"
#include "util/error.h"
#include "util/number.h"
#include "util/percent_encoding.h"
#include "util/strings.h"

namespace retry {
namespace {

constexpr auto kNotFound = std::string_view::npos;
constexpr std::array<std::string_view, 3> kCredentialParameters{"password=", "user=", "username="};

// Stores the credentials that precede the index `at_sign` in `address`, and returns the rest of
// `text`. As in redis-cli, credentials without a colon are a password.
std::string_view parse_credentials(std::string_view text, std::size_t at_sign,
                                   RedisAddress& address) {
  if (at_sign == kNotFound) return text;
  const std::string_view credentials = text.substr(0, at_sign);
  const std::size_t colon = credentials.find(':');
  if (colon != kNotFound) address.user = percent_decode(credentials.substr(0, colon));
  if (!credentials.empty()) address.password = percent_decode(credentials.substr(colon + 1));
  return text.substr(at_sign + 1);
}

// Returns the index of the "?" that starts the query, or kNotFound. A password may contain "?" and
// "@", also as a query parameter. A "?" before the last "@" therefore starts the query only if that
// "@" is in the value of one of kCredentialParameters.
std::size_t find_query_start(std::string_view text) {
  const std::size_t at_sign = text.rfind('@');
  if (at_sign == kNotFound) return text.find('?');
  for (const std::string_view parameter : kCredentialParameters) {
    const std::size_t offset = text.rfind(parameter, at_sign);
    if (offset != kNotFound && offset > 0 && (text[offset - 1] == '?' || text[offset - 1] == '&')) {
      return text.rfind('?', offset);
    }
  }
  return text.find('?', at_sign);
}

ParseResult<bool> parse_tls_flag(const std::string& value) {
  const std::string lowercase_value = to_lowercase(value);
  if (lowercase_value == "false" || lowercase_value == "no" || lowercase_value == "0") return false;
  if (lowercase_value == "true" || lowercase_value == "yes" || lowercase_value == "1" ||
      lowercase_value.empty())
    return true;
  return std::unexpected{"expected ssl=true or ssl=false"};
}

// Returns `address` with the parameters of `query` applied. The parameter names are those of
// redis-py; others are ignored. No parameter disables TLS or certificate verification.
ParseResult<RedisAddress> apply_query(std::string_view query, RedisAddress address) {
  TlsFiles files;
  for (const std::string_view parameter : split_string(query, '&')) {
    const std::size_t equals = parameter.find('=');
    const std::string name = to_lowercase(parameter.substr(0, equals));
    const std::string value =
        equals == kNotFound ? "" : percent_decode(parameter.substr(equals + 1));
    if (name == "user" || name == "username") address.user = value;
    if (name == "password") address.password = value;
    if (name == "ssl" || name == "tls") {
      const auto is_enabled = parse_tls_flag(value);
      if (!is_enabled) return std::unexpected{is_enabled.error()};
      if (*is_enabled) address.tls.emplace();
    }
    if (name == "ssl_ca_certs") files.ca_file = value;
    if (name == "ssl_certfile") files.certificate_file = value;
    if (name == "ssl_keyfile") files.key_file = value;
    if (name == "db") {
      const auto database = parse_integer<unsigned>(value);
      if (!database) return std::unexpected{"db must be a database number"};
      address.database = *database;
    }
  }
  if (!address.tls && (files.ca_file || files.certificate_file || files.key_file)) {
    return std::unexpected{"certificate files require TLS; use rediss://"};
  }
  if (address.tls && !address.socket_path.empty())
    return std::unexpected{"a unix:// socket does not support TLS"};
  if (address.tls) address.tls = files;
  return address;
}

ParseResult<RedisAddress> parse_tcp_address(std::string_view text) {
  RedisAddress address;
  text = parse_credentials(text, text.rfind('@'), address);
  if (const std::size_t slash = text.find('/'); slash != kNotFound) {
    const auto database =
        slash + 1 == text.size() ? 0 : parse_integer<unsigned>(text.substr(slash + 1));
    if (!database)
      return std::unexpected{"only a database number may follow the host, as in redis://host/2"};
    address.database = *database;
    text = text.substr(0, slash);
  }
  if (const std::size_t colon = text.rfind(':'); colon != kNotFound && !text.ends_with(']')) {
    address.port = parse_integer<std::uint16_t>(text.substr(colon + 1)).value_or(0);
    if (address.port == 0) return std::unexpected{"the port must be from 1 to 65535"};
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) return std::unexpected{"expected a host, as in redis://host:6379"};
  address.host = text;
  return address;
}

ParseResult<RedisAddress> parse_socket_address(std::string_view text) {
  RedisAddress address;
  address.socket_path =
      parse_credentials(text, text.starts_with('/') ? kNotFound : text.rfind("@/"), address);
  if (address.socket_path.empty())
    return std::unexpected{"expected a socket path, as in unix:///run/redis.sock"};
  return address;
}

bool resembles_server_address(std::string_view path) {
  constexpr std::array<std::string_view, 6> kServerPrefixes{"localhost", "redis",   "rediss",
                                                            "valkey",    "valkeys", "unix"};
  const std::string first_component = to_lowercase(path.substr(0, path.find('/')));
  const bool is_ipv4 = std::ranges::count(first_component, '.') == 3 &&
                       first_component.find_first_not_of("0123456789.") == kNotFound;
  return is_ipv4 || std::ranges::contains(kServerPrefixes, first_component);
}

// Rejects a `path` that is probably a mistyped server address. As a directory, it would share no
// state with other hosts, and its name could expose a password.
ParseResult<StoreAddress> parse_directory_address(const std::string& path) {
  if (stat_path(path).value_or(FileInfo{}).kind == FileKind::socket)
    return std::unexpected{"the path is a socket; use unix://PATH"};
  const bool is_new = !file_exists(path + "/.");
  if (is_new && !path.starts_with("./") && path.find('$') != kNotFound) {
    return std::unexpected{
        "a $variable is not expanded here; use its value, or set RETRY_STORE to it"};
  }
  if (path.find_first_of(":@") < path.find('/') ||
      (is_new && resembles_server_address(trim_whitespace(path)))) {
    return std::unexpected{
        "use redis://HOST or unix://PATH, or prefix a directory of this name with ./"};
  }
  return DirectoryStoreAddress{path};
}

}  // namespace

ParseResult<StoreAddress> parse_store_address(std::string_view text) {
  const std::string_view url = trim_whitespace(text);
  if (url.empty()) return std::unexpected{"expected a directory, redis://HOST or unix://PATH"};
  const std::size_t scheme_end = url.find("://");
  const std::string scheme = to_lowercase(url.substr(0, url.find(':')));
  if (scheme_end == kNotFound) return parse_directory_address(std::string{text});
  const bool uses_tls = scheme == "rediss" || scheme == "valkeys";
  if (!uses_tls && scheme != "redis" && scheme != "valkey" && scheme != "unix") {
    return std::unexpected{
        "unknown scheme; expected a directory, redis://HOST, rediss://HOST or unix://PATH"};
  }
  const std::string_view remainder = url.substr(scheme_end + 3);
  const std::size_t query_start = find_query_start(remainder);
  const std::string_view location = remainder.substr(0, query_start);
  auto address = scheme == "unix" ? parse_socket_address(location) : parse_tcp_address(location);
  if (!address) return address;
  if (uses_tls) address->tls.emplace();
  if (query_start == kNotFound) return address;
  return apply_query(remainder.substr(query_start + 1), *std::move(address));
}

bool has_password(const StoreAddress& address) {
  const auto* redis = std::get_if<RedisAddress>(&address);
  return redis != nullptr && redis->password;
}

}  // namespace retry

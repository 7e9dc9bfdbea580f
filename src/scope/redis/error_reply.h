#pragma once

#include <string>
#include <string_view>

#include "scope/address.h"
#include "util/error.h"

// Interprets the error replies of Redis.
namespace retry {

// Returns true if `error_reply` states that another node of a cluster has the key.
bool is_redirection(std::string_view error_reply);

// Returns `address` with the host and port of a redirection such as "MOVED 3999 10.0.0.7:6381". An
// empty host denotes the host of `address`.
ParseResult<RedisAddress> parse_redirection(RedisAddress address, std::string_view error_reply);

// Returns the message for any other `error_reply`, without the command's arguments or `password`.
std::string format_error_reply(std::string_view error_reply, std::string_view password);

}  // namespace retry

#pragma once

#include <string>
#include <string_view>

#include "engine/request.h"
#include "util/error.h"

// The format of an entry of the request log in Redis: the server's time, then the request's fields.
namespace retry {

// Returns the fields of `request`, each preceded by a space. The server prepends its time.
std::string encode_request(const Request& request);

struct LogEntry {
  Millis server_time{};  // The server's time when it appended the entry.
  Request request{};
};

// Returns an error message if `text` is not a well-formed entry.
ParseResult<LogEntry> decode_entry(std::string_view text);

}  // namespace retry

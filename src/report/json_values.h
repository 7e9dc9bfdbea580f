#pragma once

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "util/duration.h"

namespace retry {

using Json = nlohmann::ordered_json;

// Returns `duration` in milliseconds, rounded to three decimals. A whole number is a JSON integer,
// so that shell arithmetic accepts it.
inline Json to_json(Millis duration) {
  const double rounded = std::round(duration.count() * 1000) / 1000;
  const bool is_integer = rounded == std::floor(rounded) && rounded < 0x1p63;
  return is_integer ? Json(static_cast<std::int64_t>(rounded)) : Json(rounded);
}

// Serializes `document` as one line with a trailing LF. Strings may contain arbitrary bytes from
// the user, so invalid UTF-8 is replaced with U+FFFD.
inline std::string format_json_line(const Json& document) {
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace retry

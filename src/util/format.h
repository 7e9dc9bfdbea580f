#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace retry {

// Returns the shortest decimal form that reads back as `value`. Unlike std::format("{}"), it uses
// an exponent only for a magnitude below 1e-4 or from 1e16 on: 100000, not 1e+05.
std::string format_number(double value);

// Returns `duration` rounded and in the syntax of the options: 250ms, 1.5s, 2m30s, 1h or 3d.
std::string format_duration(std::chrono::duration<double, std::milli> duration);

// Returns `bytes` in binary units with at most one decimal: 512 B, 1.5 KiB or 256 MiB.
std::string format_size(std::uint64_t bytes);

// Replaces each control character in `text` with \n, \r or \xNN, so that user input cannot inject a
// line break or a terminal escape sequence into a message.
std::string escape_control_characters(std::string_view text);

// Returns `text` in single quotes, truncated to 300 bytes and with control characters escaped.
std::string quote_text(std::string_view text);

}  // namespace retry

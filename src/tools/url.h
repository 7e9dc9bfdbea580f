#pragma once

#include <optional>
#include <string_view>

namespace retry {

// The parts of a URL from which a tool derives a file name. Nothing is decoded.
struct UrlParts {
  std::string_view path{};  // Empty, or starts with a slash.
  std::string_view last_segment{};
  std::optional<std::string_view> query{};
};

// Accepts a URL without a scheme, as curl and wget do.
UrlParts split_url(std::string_view url);

// Returns true if the scheme of `url` is http or https, or is absent and defaults to http.
bool is_http_url(std::string_view url);

}  // namespace retry

#pragma once

#include <cstddef>
#include <optional>

#include "util/duration.h"

namespace retry {

// The status and server hints of the final response. A field is std::nullopt if it is absent.
struct HttpResponse {
  std::optional<std::size_t> status{};
  std::optional<Millis> retry_after{};  // from Retry-After, Retry-After-Ms or RateLimit-Reset
  std::optional<Millis> amazon_retry_after{};  // from X-Amz-Retry-After
};

}  // namespace retry

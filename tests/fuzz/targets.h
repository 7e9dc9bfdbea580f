#pragma once

#include <cstdlib>
#include <string_view>

namespace retry {

inline void require(bool condition) {
  if (!condition) std::abort();
}

void fuzz_patterns(std::string_view text);

}  // namespace retry

#pragma once

// Debian 12 has Catch2 2; Debian 13 and releases have Catch2 3.
#if RETRY_CATCH_VERSION >= 3
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <string>

namespace retry::test {

// Skips the test if `can_run` is false, or fails it if $CI is set. Call it before any assertion,
// because a skip hides earlier failures. Catch2 2 has no SKIP, so ctest matches RETRY_SKIP_MARK in
// the output.
inline void skip_unless(bool can_run, const std::string& requirement) {
  if (can_run) return;
  const char* ci = std::getenv("CI");
  FAIL((ci != nullptr && *ci != '\0' ? "skipping is disabled because CI is set" : RETRY_SKIP_MARK)
       << ": this test requires " << requirement);
}

inline auto contains_substring(const std::string& text) {
#if RETRY_CATCH_VERSION >= 3
  return Catch::Matchers::ContainsSubstring(text);
#else
  return Catch::Matchers::Contains(text);
#endif
}

inline auto is_close_to(double value, double margin = 1e-6) {
  return Catch::Matchers::WithinAbs(value, margin);
}

inline std::size_t count_occurrences(const std::string& text, const std::string& substring) {
  std::size_t count = 0;
  for (auto offset = text.find(substring); offset != std::string::npos;
       offset = text.find(substring, offset + 1)) {
    ++count;
  }
  return count;
}

}  // namespace retry::test

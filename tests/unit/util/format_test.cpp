#include "util/format.h"

#include "support/testing.h"
#include "util/duration.h"

namespace retry::test {
namespace {

TEST_CASE("format_number: uses an exponent only for extreme magnitudes") {
  CHECK(format_number(0) == "0");
  CHECK(format_number(100000) == "100000");
  CHECK(format_number(0.0001) == "0.0001");
  CHECK(format_number(0.00001) == "1e-05");
  CHECK(format_number(1e16) == "1e+16");
  CHECK(format_number(-2.2250738585072014e-308) == "-2.2250738585072014e-308");
}

TEST_CASE("format_duration: selects the unit by magnitude and rounds") {
  const auto [millis, expected] = GENERATE(table<double, std::string>({{0, "0s"},
                                                                       {0.25, "0.25ms"},
                                                                       {121.6, "122ms"},
                                                                       {999.7, "1s"},
                                                                       {1140, "1.1s"},
                                                                       {59'970, "1m"},
                                                                       {90e3, "1m30s"},
                                                                       {3'599'900, "1h"},
                                                                       {5400e3, "1h30m"},
                                                                       {864e5, "1d"},
                                                                       {3.1536e12, "36500d"}}));
  CHECK(format_duration(Millis{millis}) == expected);
}

TEST_CASE("format_size: uses binary units") {
  CHECK(format_size(1023) == "1023 B");
  CHECK(format_size(1536) == "1.5 KiB");
  CHECK(format_size(1ULL << 32U) == "4 GiB");
}

TEST_CASE("escape_control_characters: escapes LF and ESC and preserves UTF-8") {
  CHECK(escape_control_characters("é\n\x1b[2J") == "é\\n\\x1b[2J");
}

}  // namespace
}  // namespace retry::test

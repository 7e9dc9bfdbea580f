#include "config/value_parsers.h"

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("parse_duration: accepts units and fractions and compound values") {
  const auto [text, expected_millis] = GENERATE(table<std::string, double>({{"250ms", 250},
                                                                            {"1.5s", 1500},
                                                                            {"1.1s", 1100},
                                                                            {"2m", 120e3},
                                                                            {"1h30m", 5400e3},
                                                                            {"1h 30min", 5400e3},
                                                                            {"1d", 864e5},
                                                                            {"5 min", 300e3},
                                                                            {"10SEC", 10e3},
                                                                            {"010", 10e3},
                                                                            {".5", 500},
                                                                            {"0", 0},
                                                                            {" 3s\r", 3000},
                                                                            {"2 Hours", 7200e3},
                                                                            {"1e-3", 1},
                                                                            {"500us", 0.5}}));
  CHECK(parse_duration(text).value().count() == expected_millis);
}

TEST_CASE("parse_duration: rejects malformed and out-of-range values") {
  const std::string text =
      GENERATE("", " ", "s", "-1", "nan", "inf", "1e999", "1x", "1m30", "1,5s", "0x10", "1..2",
               "1.2.3s", "36501d", "99999999999999999999999", "1 2", ".");
  CAPTURE(text);
  CHECK_THAT(parse_duration(text).error_or(""), contains_substring("expected a duration"));
}

TEST_CASE("parse_timeout: only zero disables the timeout") {
  CHECK_FALSE(parse_timeout("0ms").value());
  CHECK(parse_timeout("1e-20").value());
}

TEST_CASE("parse_attempt_count: accepts only decimal integers in range or forever") {
  CHECK(parse_attempt_count("010", 1).value() == 10U);
  CHECK_FALSE(parse_attempt_count("Forever", 1).value());
  const std::string text =
      GENERATE("", "0", "-2", "1.5", "0x10", "3x", "1e3", "99999999999999999999");
  CHECK_THAT(parse_attempt_count(text, 1).error_or(""), contains_substring("forever"));
}

TEST_CASE("parse_size: accepts the units of coreutils") {
  CHECK(parse_size("1000").value() == 1000);
  CHECK(parse_size("2k").value() == 2048);
  CHECK(parse_size("1.5 MiB").value() == 1572864);
  CHECK(parse_size("4GB").value() == 4'000'000'000);
  CHECK_FALSE(parse_size(GENERATE("", "M", "-1", "1X", "1M2", "1e30")).has_value());
}

TEST_CASE("parse_status_set: accepts statuses and ranges and keywords and signals") {
  const StatusSet status_set = parse_status_set("7, 20-22,SIGSEGV,timeout,true").value();
  CHECK(status_set.statuses.count() == 6);
  CHECK((status_set.statuses[0] && status_set.statuses[21] && status_set.statuses[139] &&
         status_set.includes_timeout));
  CHECK(parse_status_set("FAIL").value().statuses.count() == 255);
  CHECK_FALSE(
      parse_status_set(GENERATE("", "1,", "256", "7-5", "-1", "1-", "1-2-3", "SIGNOPE", "503"))
          .has_value());
}

TEST_CASE("parse_jitter: rejects a fraction without a unit and suggests both forms") {
  CHECK(parse_jitter("0.2").error_or("") == "ambiguous; use 20% or 200ms");
  CHECK(parse_jitter("1").value().max_increase == Millis{1000});
  CHECK(parse_jitter("0.2s").value().max_increase == Millis{200});
  CHECK(parse_jitter("0").value().kind == Jitter::Kind::none);
  CHECK(parse_jitter("12.5 %").value().percent == 12.5);
  CHECK_FALSE(parse_jitter(GENERATE("", "%", "101%", "-5%", "nan%", "half")).has_value());
}

TEST_CASE("parse_rate: accepts equivalent notations of a rate") {
  CHECK(parse_rate(GENERATE("50/s", "50 / sec", "50r/s", "3000/MIN", "5/100ms", " 100/2\r"))
            .value() == Millis{20});
  CHECK(parse_rate("0.5/s").value() == parse_rate("1/2s").value());
  CHECK_FALSE(parse_rate("off").value());
}

TEST_CASE("parse_rate: rejects incomplete and out-of-range rates") {
  CHECK_FALSE(parse_rate(GENERATE("", "50", "50/", "/s", "0/s", "1/0", "-1/s", "1/s/s", "1e9/s",
                                  "1/fortnight", "1e-99/s"))
                  .has_value());
}

TEST_CASE("parse_signal: accepts a name or a number") {
  CHECK(parse_signal("sigint").value() == 2);
  CHECK(parse_signal("KILL").value() == 9);
  CHECK(parse_signal("15").value() == 15);
  CHECK_FALSE(parse_signal(GENERATE("", "0", "999", "SIG", "NOPE")).has_value());
}

}  // namespace
}  // namespace retry::test

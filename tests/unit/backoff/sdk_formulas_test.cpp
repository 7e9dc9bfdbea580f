// The expected values come from the tests, the output or the formula of the SDK that each "Source"
// comment names.

#include <format>
#include <set>

#include "support/settings.h"
#include "support/testing.h"

namespace retry::test {
namespace {

// Returns the delay in milliseconds before retry `retry_number`, with no previous delay.
double compute_delay_ms(const std::string& options, double retry_number, double random_value,
                        bool throttled = false) {
  const Backoff backoff = parse_strategy(options).backoff;
  return backoff.policy
      ->formula(backoff, {static_cast<std::uint64_t>(retry_number), {}, throttled, random_value})
      .count();
}

// Source: Azure/azure-sdk-for-net, StorageClient/RetryPolicies.cs at 8f67a12c.
TEST_CASE("azure-storage: matches the SDK's delay for each increment") {
  const auto [retry_number, increment, expected_delay] = GENERATE(table<double, double, double>(
      {{1, 24000, 3000},   {1, 29000, 3000},   {1, 30000, 3000},   {1, 32768, 3000},
       {1, 32769, 3000},   {1, 35999, 3000},   {2, 24000, 27000},  {2, 29000, 32000},
       {2, 30000, 33000},  {2, 32768, 35768},  {2, 32769, 35769},  {2, 35999, 38999},
       {3, 24000, 75000},  {3, 29000, 90000},  {3, 30000, 90000},  {3, 32768, 90000},
       {3, 32769, 90000},  {3, 35999, 90000},  {4, 24000, 90000},  {4, 29000, 90000},
       {4, 30000, 90000},  {4, 32768, 90000},  {4, 32769, 90000},  {4, 35999, 90000},
       {16, 24000, 90000}, {16, 29000, 90000}, {16, 30000, 90000}, {16, 32768, 90000},
       {16, 32769, 90000}, {16, 35999, 90000}, {17, 24000, 90000}, {17, 29000, 90000},
       {17, 30000, 90000}, {17, 32768, 90000}}));
  CHECK(compute_delay_ms("-p azure-storage", retry_number, (increment - 24000 + 0.5) / 12000) ==
        expected_delay);
}

TEST_CASE("azure-storage: samples the increment from the SDK's range") {
  const auto [delta, low, high] = GENERATE(table<int, double, double>({{0, 0, 0},
                                                                       {1, 0, 0},
                                                                       {2, 1, 1},
                                                                       {3, 2, 2},
                                                                       {5, 4, 5},
                                                                       {10, 8, 11},
                                                                       {100, 80, 119},
                                                                       {1000, 800, 1199},
                                                                       {2000, 1600, 2399},
                                                                       {30000, 24000, 35999}}));
  const std::string options = std::format("-p azure-storage --min-delay 0 -d {}ms", delta);
  CHECK(compute_delay_ms(options, 2, 0) == low);
  CHECK(compute_delay_ms(options, 2, kMaxRandomValue) == high);
  CHECK(compute_delay_ms(options + " -j none", 2, 0) == delta);
}

TEST_CASE("azure-storage: returns the maximum delay where the SDK overflows") {
  CHECK(compute_delay_ms("-p azure-storage", GENERATE(as<double>{}, 17, 18, 32, 33, 64, 1025, 1e12),
                         0.9) == 90000);
  CHECK(parse_strategy("-p azure-storage").max_attempts == 4U);
}

// Source: Azure/iot-operations-sdks, ExponentialBackoffRetryPolicy.cs and its tests at febffe03.
TEST_CASE("azure-iot: matches the SDK's delays") {
  const auto [exponent, max_delay, retry_number, expected_delay] =
      GENERATE(table<double, double, double, double>({{6, 200, 1, 128},
                                                      {6, 150, 10, 150},
                                                      {1, 200, 1, 4},
                                                      {6, 60000, 1, 128},
                                                      {6, 60000, 2, 256},
                                                      {6, 60000, 3, 512},
                                                      {6, 60000, 4, 1024},
                                                      {6, 60000, 5, 2048},
                                                      {6, 60000, 6, 4096},
                                                      {6, 60000, 7, 8192},
                                                      {6, 60000, 8, 16384},
                                                      {6, 60000, 9, 32768},
                                                      {6, 60000, 10, 60000},
                                                      {6, 60000, 11, 60000},
                                                      {6, 60000, 26, 60000},
                                                      {6, 60000, 27, 60000},
                                                      {6, 60000, 4294967289, 60000},
                                                      {6, 60000, 4294967290, 60000},
                                                      {6, 60000, 4294967295, 60000},
                                                      {6, 100000000000, 24, 1073741824},
                                                      {6, 100000000000, 25, 2147483648},
                                                      {6, 100000000000, 26, 4294967296},
                                                      {6, 100000000000, 27, 4294967296},
                                                      {6, 100000000000, 1000, 4294967296},
                                                      {6, 100000000000, 4294967295, 4294967296},
                                                      {1, 200, 1, 4},
                                                      {1, 200, 2, 8},
                                                      {1, 200, 3, 16},
                                                      {1, 200, 4, 32},
                                                      {1, 200, 5, 64},
                                                      {6, 5000, 1, 128},
                                                      {6, 5000, 6, 4096},
                                                      {6, 5000, 7, 5000},
                                                      {6, 5000, 10, 5000},
                                                      {0, 1000, 1, 2},
                                                      {4294967295, 100000000000, 1, 4294967296},
                                                      {6, 0, 1, 0}}));
  const auto options =
      std::format("-p azure-iot -j none --base-exponent {} --max-delay {}ms", exponent, max_delay);
  CHECK(compute_delay_ms(options, retry_number, 0.3) == expected_delay);
}

TEST_CASE("azure-iot: matches the SDK's jittered delays in 100 ns ticks") {
  using Ticks = std::set<long long>;
  const auto [exponent, max_delay, retry_number, expected] =
      GENERATE(table<int, int, double, Ticks>(
          {{6, 60000, 1,
            Ticks{1216000, 1228800, 1241600, 1254400, 1267200, 1280000, 1292800, 1305600, 1318400,
                  1331200, 1344000}},
           {6, 60000, 2,
            Ticks{2432000, 2457600, 2483200, 2508800, 2534400, 2560000, 2585600, 2611200, 2636800,
                  2662400, 2688000}},
           {6, 60000, 4,
            Ticks{9728000, 9830400, 9932800, 10035200, 10137600, 10240000, 10342400, 10444800,
                  10547200, 10649600, 10752000}},
           {6, 60000, 10,
            Ticks{570000000, 576000000, 582000000, 588000000, 594000000, 600000000, 606000000,
                  612000000, 618000000, 624000000, 630000000}},
           {1, 200, 4, Ticks{320000}},
           {1, 200, 5,
            Ticks{608000, 614400, 620800, 627200, 633600, 640000, 646400, 652800, 659200, 665600,
                  672000}},
           {6, 49, 1, Ticks{490000}},
           {6, 50, 1,
            Ticks{475000, 480000, 485000, 490000, 495000, 500000, 505000, 510000, 515000, 520000,
                  525000}},
           {6, 51, 1,
            Ticks{484500, 489600, 494700, 499799, 504900, 510000, 515100, 520200, 525300, 530400,
                  535500}}}));
  const auto options =
      std::format("-p azure-iot --base-exponent {} --max-delay {}ms", exponent, max_delay);
  Ticks actual;
  for (int step = 0; step < 50; ++step) {
    actual.insert(std::llround(compute_delay_ms(options, retry_number, step / 50.0) * 10000));
  }
  CHECK(actual == expected);
}

// Source: rabbitmq/rabbitmq-java-client, RecoveryDelayHandlerTest.java at 57d5b1df.
TEST_CASE("rabbitmq: follows the delay list and repeats its last element") {
  double retry_number = 0;
  for (const double expected_delay :
       {2000, 3000, 5000, 8000, 13000, 21000, 34000, 34000, 34000, 34000}) {
    CHECK(compute_delay_ms("-p rabbitmq", ++retry_number, 0.7) == expected_delay);
  }
  CHECK(compute_delay_ms("-p rabbitmq", 2147483648, 0.7) == 34000);
  CHECK(compute_delay_ms("-p rabbitmq -d 1ms,2ms", 1, 0.7) == 1);
  CHECK(compute_delay_ms("-p rabbitmq -d 1ms,2ms", 2147483648, 0.7) == 2);
  CHECK(compute_delay_ms("-p rabbitmq -d 5", 2, 0.7) == 5000);
  CHECK_THROWS(parse_strategy("-p rabbitmq --delay="));
}

// Source: camunda/camunda, worker/ExponentialBackoff.java at 77e4a135, on OpenJDK 17.
TEST_CASE("zeebe: matches the SDK's delay sequences for fixed random values and Java seeds") {
  struct ZeebeSequence {
    const char* options;
    std::optional<double> fixed_random_value;
    std::uint64_t seed;
    std::vector<double> delays;
  };
  const std::vector<ZeebeSequence> sequences{
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 0% -d 0ms",
       0.5,
       0,
       {50, 80, 128, 205, 328, 525, 840, 1344, 2150, 3440, 5000, 5000, 5000, 5000, 5000, 5000, 5000,
        5000}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 0% -d 100ms",
       0.5,
       0,
       {160, 256, 410, 656, 1050, 1680, 2688, 4301, 5000, 5000, 5000, 5000, 5000, 5000, 5000, 5000,
        5000, 5000}},
      {"--min-delay 50ms --max-delay 1000ms --factor 1.6 -j 0% -d 0ms",
       0.5,
       0,
       {50, 80, 128, 205, 328, 525, 840, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000,
        1000}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 0ms",
       0,
       0,
       {45, 65, 94, 135, 194, 279, 402, 579, 834, 1201, 1729, 2490, 3586, 4500, 4500, 4500, 4500,
        4500}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 0ms",
       kMaxRandomValue,
       0,
       {55, 97, 171, 301, 530, 933, 1642, 2890, 5086, 5500, 5500, 5500, 5500, 5500, 5500, 5500,
        5500, 5500}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 0ms",
       {},
       42,
       {52, 86, 132, 202, 334, 578, 901, 1377, 2187, 3697, 5419, 4936, 5250, 4887, 4677, 5094, 4710,
        5326}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 0ms",
       {},
       7,
       {52, 87, 135, 233, 388, 602, 890, 1524, 2235, 3883, 5142, 5285, 5089, 4973, 4754, 4883, 5271,
        4720}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 100ms",
       0,
       0,
       {144, 207, 298, 429, 618, 890, 1282, 1846, 2658, 3828, 4500, 4500, 4500, 4500, 4500, 4500,
        4500, 4500}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 100ms",
       kMaxRandomValue,
       0,
       {176, 310, 546, 961, 1691, 2976, 5238, 5500, 5500, 5500, 5500, 5500, 5500, 5500, 5500, 5500,
        5500, 5500}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 100ms",
       {},
       42,
       {167, 277, 426, 651, 1076, 1860, 2898, 4429, 4964, 5283, 5419, 4936, 5250, 4887, 4677, 5094,
        4710, 5326}},
      {"--min-delay 50ms --max-delay 5000ms --factor 1.6 -j 10% -d 100ms",
       {},
       7,
       {167, 281, 436, 753, 1255, 1949, 2882, 4934, 4583, 5429, 5142, 5285, 5089, 4973, 4754, 4883,
        5271, 4720}},
      {"--min-delay 50ms --max-delay 1000ms --factor 1.5 -j 20% -d 0ms",
       0,
       0,
       {40, 48, 58, 70, 84, 101, 121, 145, 174, 209, 251, 301, 361, 433, 520, 624, 749, 800}},
      {"--min-delay 50ms --max-delay 1000ms --factor 1.5 -j 20% -d 0ms",
       kMaxRandomValue,
       0,
       {60, 108, 194, 349, 628, 1130, 1200, 1200, 1200, 1200, 1200, 1200, 1200, 1200, 1200, 1200,
        1200, 1200}},
      {"--min-delay 50ms --max-delay 1000ms --factor 1.5 -j 20% -d 0ms",
       {},
       42,
       {55, 89, 123, 168, 269, 469, 667, 910, 985, 1113, 1168, 975, 1100, 955, 871, 1038, 884,
        1130}},
      {"--min-delay 50ms --max-delay 1000ms --factor 1.5 -j 20% -d 0ms",
       {},
       7,
       {55, 91, 128, 223, 362, 511, 650, 1111, 833, 1171, 1057, 1114, 1036, 989, 902, 953, 1108,
        888}},
      {"--min-delay 0ms --max-delay 5000ms --factor 1.6 -j 0% -d 0ms",
       0.5,
       0,
       {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}},
      {"--min-delay 1ms --max-delay 5000ms --factor 1.4 -j 0% -d 0ms",
       0.5,
       0,
       {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}},
  };
  for (const auto& [options, fixed_random_value, seed, expected] : sequences) {
    const Backoff backoff = parse_strategy(std::string{"-p zeebe "} + options).backoff;
    JavaRandom random = make_jitter_generator(*backoff.policy, seed);
    BackoffProgress progress;
    std::vector<double> delays(expected.size());
    for (double& delay : delays) {
      delay = compute_next_delay(backoff, progress, Throttled::no,
                                 fixed_random_value.value_or(random.next_double()))
                  .count();
    }
    CHECK(delays == expected);
  }
  CHECK(compute_delay_ms("-p zeebe", 1, 0) == 45);
}

// Source: grpc/grpc, doc/connection-backoff.md.
TEST_CASE("grpc: matches the published schedule, with jitter from the second retry") {
  double retry_number = 0;
  for (const double seconds : {1.0, 1.6, 2.56, 4.096, 6.5536, 10.48576, 16.777216, 26.8435456,
                               42.94967296, 68.719476736, 109.951162778, 120.0, 120.0}) {
    const double max_jitter = ++retry_number == 1 ? 0 : 200;
    CHECK_THAT(compute_delay_ms("-p grpc", retry_number, 0),
               is_close_to(seconds * (1000 - max_jitter)));
    CHECK_THAT(compute_delay_ms("-p grpc", retry_number, kMaxRandomValue),
               is_close_to(seconds * (1000 + max_jitter)));
  }
}

// Source: aws/aws-sdk-java-v2, ExponentialDelayWithJitterTest.java and the half-jitter class at
// e8f35ee6.
TEST_CASE("aws-standard: matches the SDK's delays with full jitter") {
  const auto [retry_number, random_value, expected_delay] =
      GENERATE(table<double, double, double>({{1, kMaxRandomValue, 22},
                                              {2, kMaxRandomValue, 45},
                                              {4, kMaxRandomValue, 183},
                                              {6, kMaxRandomValue, 735},
                                              {10, kMaxRandomValue, 11775},
                                              {12, kMaxRandomValue, 19999},
                                              {1, 0.5, 11},
                                              {2, 0.5, 23},
                                              {4, 0.5, 92},
                                              {6, 0.5, 368},
                                              {10, 0.5, 5888},
                                              {12, 0.5, 10000},
                                              {1, 0, 0},
                                              {2, 0, 0},
                                              {4, 0, 0},
                                              {6, 0, 0},
                                              {10, 0, 0},
                                              {12, 0, 0}}));
  CHECK(compute_delay_ms("-p aws-standard -d 23ms", retry_number, random_value) == expected_delay);
}

TEST_CASE("aws-legacy: applies equal jitter after a throttle") {
  const auto [base_delay, retry_number, low, high] =
      GENERATE(table<int, double, double, double>({{23, 1, 11, 22},
                                                   {23, 2, 23, 46},
                                                   {23, 3, 46, 92},
                                                   {23, 7, 736, 1472},
                                                   {23, 12, 10000, 20000},
                                                   {23, 30, 10000, 20000},
                                                   {500, 1, 250, 500},
                                                   {500, 2, 500, 1000},
                                                   {500, 3, 1000, 2000},
                                                   {500, 7, 10000, 20000},
                                                   {500, 12, 10000, 20000},
                                                   {500, 30, 10000, 20000}}));
  const std::string options =
      base_delay == 500 ? "-p aws-legacy" : "-p aws-legacy --throttle-delay 23ms";
  CHECK(compute_delay_ms(options, retry_number, 0, /*throttled=*/true) == low);
  CHECK(compute_delay_ms(options, retry_number, kMaxRandomValue, /*throttled=*/true) == high);
}

// Source: aws/aws-sdk-java-v2, BackoffStrategiesConstants.java at f4286fce.
TEST_CASE("aws-standard: caps the exponent and the delay as the SDK does") {
  const auto [base_delay, retry_number, ceiling] =
      GENERATE(table<int, double, double>({{1, 28, 134217728},
                                           {1, 29, 268435456},
                                           {1, 30, 268435456},
                                           {1, 2147483646, 268435456},
                                           {100, 28, 2147483647},
                                           {100, 29, 2147483647},
                                           {100, 30, 2147483647},
                                           {100, 2147483646, 2147483647}}));
  CHECK(compute_delay_ms(std::format("-p aws-standard -j none --max-delay 1e9 -d {}ms", base_delay),
                         retry_number, 0) == ceiling);
}

}  // namespace
}  // namespace retry::test

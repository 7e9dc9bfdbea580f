// The expected values are from aws/aws-sdk-java-v2.
#include "backoff/adaptive_limiter.h"

#include "support/testing.h"

namespace retry::test {
namespace {

// One response and the rates that are expected after it.
struct LimiterTraceEntry {
  double seconds;
  bool throttled;
  double measured_rate;
  double fill_rate;
};

// Applies `trace` to a new limiter and checks each rate with the absolute tolerance `margin`.
void check_limiter_trace(const std::vector<LimiterTraceEntry>& trace, double margin) {
  AdaptiveLimiter limiter;
  for (const auto& [seconds, throttled, measured_rate, fill_rate] : trace) {
    const Millis now{seconds * 1000};
    limiter = throttled ? update_limiter_on_throttle(limiter, now)
                        : update_limiter_on_success(limiter, now);
    CHECK_THAT(limiter.measured_rate, is_close_to(measured_rate, margin));
    CHECK_THAT(limiter.fill_rate, is_close_to(fill_rate, margin));
  }
}

// Source: RateLimiterTokenBucketTest.java at 247c070d.
TEST_CASE("AdaptiveLimiter: matches the sending rates in the AWS SDK's test") {
  check_limiter_trace({{0.2, false, 0, 0.5},
                       {0.4, false, 0, 0.5},
                       {0.6, false, 4.8, 0.5},
                       {0.8, false, 4.8, 0.5},
                       {1.0, false, 4.16, 0.5},
                       {1.2, false, 4.16, 0.6912},
                       {1.4, false, 4.16, 1.0976},
                       {1.6, false, 5.632, 1.6384},
                       {1.8, false, 5.632, 2.3328},
                       {2.0, true, 4.3264, 3.02848},
                       {2.2, false, 4.3264, 3.486639},
                       {2.4, false, 4.3264, 3.821874},
                       {2.6, false, 5.66528, 4.053386},
                       {2.8, false, 5.66528, 4.200373},
                       {3.0, false, 4.333056, 4.282037},
                       {3.2, true, 4.333056, 2.997426},
                       {3.4, false, 4.333056, 3.452226}},
                      1e-4);
}

// Source: the output of RateLimitingTokenBucket.java at fcf699e5 in dagnir/aws-sdk-java-v2, a fork.
TEST_CASE("AdaptiveLimiter: matches a trace recorded from the AWS SDK") {
  // clang-format off
  check_limiter_trace({
      {0.081, false, 0.0, 0.5}, {0.171, false, 0.0, 0.5},
      {0.324, false, 0.0, 0.5}, {0.389, false, 0.0, 0.5},
      {0.504, false, 8.0, 0.5}, {0.62, false, 8.0, 0.5},
      {0.691, false, 8.0, 0.5}, {0.865, false, 8.0, 0.5},
      {0.989, false, 8.0, 0.5}, {1.104, false, 9.6, 0.5382291456},
      {1.178, false, 9.6, 0.6538767008}, {1.271, false, 9.6, 0.8212902044},
      {1.429, false, 9.6, 1.1672306356}, {1.524, false, 8.32, 1.4158423296},
      {1.66, false, 8.32, 1.8297184}, {1.796, false, 8.32, 2.3172825344},
      {1.937, false, 8.32, 2.9070255812}, {2.08, false, 8.064, 3.5995648},
      {2.183, false, 8.064, 4.1612249948}, {2.285, false, 8.064, 4.77219965},
      {2.364, false, 8.064, 5.2844818176}, {2.498, false, 8.064, 6.2350119968},
      {2.672, false, 9.6128, 7.6307873792}, {2.732, false, 9.6128, 8.1564668672},
      {2.783, false, 9.6128, 8.6218330748}, {2.908, false, 9.6128, 9.8365589248},
      {3.045, false, 8.32256, 11.29332645}, {3.115, false, 8.32256, 12.09021835},
      {3.216, false, 8.32256, 13.3047926784}, {3.317, false, 8.32256, 14.5981024052},
      {3.37, true, 8.32256, 5.825792}, {3.444, false, 8.32256, 6.1148956728},
      {3.635, false, 11.264512, 6.7561269683}, {3.726, false, 11.264512, 7.0120697934},
      {3.827, false, 11.264512, 7.2616540705}, {3.905, false, 11.264512, 7.4310820709},
      {4.05, true, 8.6529024, 5.2017574496}, {4.063, false, 8.6529024, 5.25043685},
      {4.129, true, 8.6529024, 3.675305795}, {4.218, false, 8.6529024, 3.9269010341},
      {4.301, false, 8.6529024, 4.1359727557}, {4.499, false, 8.6529024, 4.5433333862},
      {4.528, true, 11.33058048, 3.1803333704}, {4.563, false, 11.33058048, 3.2732441631},
      {4.641, false, 11.33058048, 3.4649083271}, {4.724, false, 11.33058048, 3.6465670422},
      {4.838, false, 11.33058048, 3.8610810508}, {4.871, false, 11.33058048, 3.9160648722},
      {4.943, false, 11.33058048, 4.0256076649}, {5.057, false, 13.466116096, 4.1716769181},
      {5.082, false, 13.466116096, 4.1995168554}, {5.107, false, 13.466116096, 4.2259305935},
      {5.128, false, 13.466116096, 4.2470434012}, {5.141, false, 13.466116096, 4.2596319145},
      {5.33, false, 13.466116096, 4.4044807191}, {5.395, false, 13.466116096, 4.4395536869},
      {5.481, false, 13.466116096, 4.4761280473}, {5.592, false, 15.4932232192, 4.5090737209},
      {5.614, false, 15.4932232192, 4.5139515934}, {5.818, false, 15.4932232192, 4.5393691505},
      {5.862, false, 15.4932232192, 4.5413403308}, {6.012, false, 9.4986446438, 4.543329787},
      {6.039, false, 9.4986446438, 4.5433334816}, {6.067, false, 9.4986446438, 4.5433493877},
      {6.127, false, 9.4986446438, 4.5436677509}, {6.246, false, 9.4986446438, 4.5472097539},
      {6.293, false, 9.4986446438, 4.5503800676}, {6.435, true, 9.4986446438, 3.1852660473},
      {6.59, false, 13.0997289288, 3.5649675764}, {6.639, true, 13.0997289288, 2.4954773035},
      {6.714, false, 13.0997289288, 2.6596526639}, {6.952, false, 13.0997289288, 3.0681249792},
      {7.256, false, 9.0199457858, 3.3816811433}, {7.358, false, 9.0199457858, 3.445229745},
      {7.395, false, 9.0199457858, 3.4640195093}, {7.465, false, 9.0199457858, 3.4939866575},
      {7.597, false, 8.2039891572, 3.5331769599}, {7.629, false, 8.2039891572, 3.5397600971},
      {7.644, false, 8.2039891572, 3.5425044871}, {7.715, false, 8.2039891572, 3.5528254591},
      {7.811, false, 8.2039891572, 3.5609395719}, {7.836, true, 8.2039891572, 2.4926577003},
      {7.98, false, 8.2039891572, 2.7919582597}, {8.065, false, 12.8407978314, 2.9391255002},
      {8.131, false, 12.8407978314, 3.0394669904}, {8.307, false, 12.8407978314, 3.2530842126},
      {8.445, false, 12.8407978314, 3.3722684028}, {8.5, false, 8.9681595663, 3.4095013888},
      {9.296, false, 3.3936319133, 3.5610924947}, {9.947, false, 2.2787263827, 3.7124755617},
      {10.564, false, 1.2557452765, 2.5114905531}, {10.974, false, 1.2557452765, 2.5114905531},
      {11.547, false, 1.8511490553, 3.7022981106}, {12.974, false, 1.1702298111, 2.3404596221},
      {14.03, false, 0.7673792955, 1.5347585911}, {14.31, false, 0.7673792955, 1.5347585911},
      {14.937, false, 3.3534758591, 6.7069517182}, {15.205, false, 2.2706951718, 4.5413903436},
      {15.885, false, 2.0541390344, 4.1082780687}, {16.455, false, 2.0108278069, 4.0216556137},
      {19.392, false, 0.668832228, 1.3376644561}, {19.72, true, 1.7337664456, 0.9363651193},
      {19.739, false, 1.7337664456, 0.9587835424}, {20.066, false, 3.5467532891, 1.2252178854},
      {21.204, false, 1.5093506578, 1.3827130482}, {21.446, false, 1.5093506578, 1.4900442361},
      {21.836, false, 3.5018701316, 1.8920210629}, {24.375, true, 1.0203740263, 0.7142618184},
      {25.362, false, 1.0040748053, 1.0205252673}, {26.785, false, 0.7341482944, 1.4682965888},
      {27.057, false, 1.7468296589, 3.228372573}, {28.758, false, 0.8826992651, 1.7653985302},
      {30.047, false, 0.7098731864, 1.4197463727}, {30.441, false, 0.7098731864, 1.4197463727},
      {32.246, false, 0.9419746373, 1.8839492745}, {33.02, false, 0.9883949275, 1.9767898549},
      {33.743, true, 1.7976789855, 1.2583752898}, {34.584, false, 1.1595357971, 1.7903412952},
      {35.113, false, 1.8319071594, 1.8051452563}, {35.219, true, 1.8319071594, 1.2636016794},
      {36.252, false, 1.9663814319, 1.8049879712}, {37.02, false, 1.1932762864, 1.939274679},
      {37.067, true, 1.1932762864, 0.8352934005}, {38.378, false, 1.8386552573, 1.2100349353},
      {39.008, false, 1.1677310515, 1.5666697115}, {39.422, false, 1.1677310515, 2.270580821},
      {40.296, false, 1.8335462103, 3.6670924206}, {40.756, false, 1.9667092421, 3.9334184841},
      {42.133, false, 0.9266751817, 1.8533503635}, {42.704, false, 1.7853350363, 3.5706700727},
      {42.738, false, 1.7853350363, 3.5706700727}, {44.017, false, 1.4237336739, 2.8474673479},
      {44.469, false, 1.4237336739, 2.8474673479}, {45.632, false, 1.3514134015, 2.7028268029},
  }, 1e-9);
  // clang-format on
}

// Source: RateLimitingTokenBucketCubicTest.java at 95d4365f.
TEST_CASE("compute_cubic_rate: matches the rates in the AWS SDK's test") {
  using Curve = std::vector<std::tuple<double, bool, double>>;
  const Curve curve = GENERATE(Curve{{5, false, 7.0},
                                     {6, false, 9.64893600966},
                                     {7, false, 10.000030849917364},
                                     {8, false, 10.453284520772092},
                                     {9, false, 13.408697022224185},
                                     {10, false, 21.26626835427364},
                                     {11, false, 36.425998516920465}},
                               Curve{{5, false, 7.0},
                                     {6, false, 9.64893600966},
                                     {7, true, 6.754255206761999},
                                     {8, true, 4.727978644733399},
                                     {9, false, 6.606547753887045},
                                     {10, false, 6.763279816944947},
                                     {11, false, 7.598174833907107},
                                     {12, false, 11.511232804773524}});
  double peak_rate = 10;
  double throttled_at = 5;
  double rate = 0;
  for (const auto& [seconds, throttled, expected] : curve) {
    if (throttled) {
      peak_rate = rate;
      throttled_at = seconds;
    }
    rate = throttled ? compute_throttled_rate(peak_rate)
                     : compute_cubic_rate(peak_rate, seconds - throttled_at);
    CHECK_THAT(rate, is_close_to(expected));
  }
}

TEST_CASE("AdaptiveLimiter: is disabled until a throttle, then issues tokens at the fill rate") {
  CHECK(try_acquire_token(update_limiter_on_success({}, Millis{0}), Millis{0}).delay == Millis{0});
  const AdaptiveLimiter empty_limiter = update_limiter_on_throttle({}, Millis{0});
  CHECK(try_acquire_token(empty_limiter, Millis{0}).delay == Millis{2000});
  CHECK(try_acquire_token(empty_limiter, Millis{500}).delay == Millis{1500});
  CHECK(try_acquire_token(empty_limiter, Millis{500}).limiter == empty_limiter);
  const AcquireResult acquired = try_acquire_token(empty_limiter, Millis{60'000});
  CHECK(acquired.delay == Millis{0});
  CHECK(try_acquire_token(acquired.limiter, Millis{60'000}).delay == Millis{2000});
}

}  // namespace
}  // namespace retry::test

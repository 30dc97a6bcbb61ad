// The shipped platforms against published measurements. The curves are other people's data and are not in this
// repository; without them these tests are skipped.

#include <fmt/core.h>

#include "tests/support/support.hpp"

namespace breakeven {
namespace {

const Changes bgp = {"platform=bgp", "node.ranks=1"};

double microseconds(Time time) { return time.seconds() * 1e6; }

std::string repeated(int times, const std::string& lines) {
  std::string all;
  for (int i = 0; i < times; ++i) all += lines + ";";
  return all;
}

double one_way(std::int64_t bytes, const Changes& machine) {
  const std::string round = fmt::format(
      "0 send to=1 count={0}; 1 recv from=0 count={0}; 1 send to=0 count={0}; 0 recv from=1 count={0}", bytes);
  return microseconds(run(2, repeated(10, round) + "0 mark name=end", machine).measured_time()) / 20;
}

double per_operation(const std::string& lines, const Changes& machine) {
  return microseconds(time_in_epoch(repeated(10, lines), machine, 2)) / 10;
}

void expect_median_within(double bound, const std::string& file, const std::string& column,
                          const std::function<double(std::int64_t)>& simulate) {
  const auto curve = measured_curve(file, column);
  if (curve.empty()) GTEST_SKIP() << "no measurements";
  EXPECT_LT(median_error(curve, simulate), bound);
}

TEST(Validation, BgpGetOf8Bytes) {
  // DCMF, from the OSPRI benchmarks.
  EXPECT_NEAR(per_operation("0 get win=w target=1 count=8; 0 win_flush win=w target=1", bgp), 3.29, 0.329);
}

TEST(Validation, BgpPutToRemoteCompletion) {
  expect_median_within(0.1, "bgp_put_latency_remote.csv", "dcmf_us", [](std::int64_t bytes) {
    return per_operation(fmt::format("0 put win=w target=1 count={}; 0 win_flush win=w target=1", bytes), bgp);
  });
}

TEST(Validation, BgpPutToLocalCompletion) {
  expect_median_within(0.1, "bgp_put_latency_local.csv", "dcmf_us", [](std::int64_t bytes) {
    return per_operation(fmt::format("0 put win=w target=1 count={}; 0 win_flush_local win=w target=1", bytes), bgp);
  });
}

TEST(Validation, BgpPingPong) {
  expect_median_within(0.1, "bgp_mpi_pingpong_latency.csv", "one_hop_us",
                       [](std::int64_t bytes) { return one_way(bytes, bgp); });
}

TEST(Validation, BgpPingPongOnOneNode) {
  expect_median_within(0.1, "bgp_mpi_pingpong_latency.csv", "same_node_us",
                       [](std::int64_t bytes) { return one_way(bytes, {"platform=bgp"}); });
}

TEST(Validation, BgpStreamingBandwidth) {
  expect_median_within(0.1, "bgp_mpi_bandwidth.csv", "one_hop_Mbitps", [](std::int64_t bytes) {
    std::string lines;
    for (int i = 0; i < 64; ++i)
      lines += fmt::format("0 isend to=1 count={0} request=r{1}; 1 irecv from=0 count={0} request=r{1};", bytes, i);
    for (int i = 0; i < 64; ++i) lines += fmt::format("all wait request=r{};", i);
    return 64.0 * 8 * static_cast<double>(bytes) / microseconds(run(2, lines, bgp).time);
  });
}

TEST(Validation, JaguarPutBandwidth) {
  // The plateau of the native ARMCI put in [IPDPS12], Fig. 3: 1.11 units of 1000 x 2^20 B/s.
  const double microseconds_each = per_operation("0 put win=w target=1 count=16777216; 0 win_flush win=w target=1",
                                                 {"platform=jaguar", "node.ranks=1"});
  EXPECT_NEAR(16777216 / microseconds_each, 1.11 * 1048.576, 30);
}

}  // namespace
}  // namespace breakeven

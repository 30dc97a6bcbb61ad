// On the reference torus with adaptive routing, a short message from 0 to 21 passes a long one.

#include <fmt/core.h>

#include "tests/support/support.hpp"

namespace breakeven {
namespace {

const Changes adaptive = {"topology.routing=adaptive", "network.train=1MB"};

std::string long_then_short(const std::string& info, const std::string& op) {
  return fmt::format(
      R"(all win_allocate win=w bytes=1MB info={1}; all win_lock_all win=w assert=[nocheck]; 0 store buf=b values=[1,2]; 0 mark name=start
    0 {0} win=w target=21 buf=b count=100000; 0 {0} win=w target=21 buf=b offset=1; 0 win_flush win=w target=21; 0 mark name=end; all barrier;)",
      op, info);
}

TEST(Reordering, AccumulatesKeepTheirOrderUnlessTheWindowLetsItGo) {
  EXPECT_EQ(failure_of(64, long_then_short("{}", "accumulate reduce=replace") + "21 expect buf=w values=[2]", adaptive),
            "");
  EXPECT_EQ(
      failure_of(
          64, long_then_short("{accumulate_ordering:waw}", "accumulate reduce=replace") + "21 expect buf=w values=[2]",
          adaptive),
      "");
  EXPECT_EQ(
      failure_of(
          64, long_then_short("{accumulate_ordering:none}", "accumulate reduce=replace") + "21 expect buf=w values=[1]",
          adaptive),
      "");
}

TEST(Reordering, AProbeWaitsForThePutThatItPassed) {
  const Result result = run(64, long_then_short("{}", "put") + "21 expect buf=w values=[1]",
                            adaptive + Changes{"nic.remote_completion=probe", "nic.sequence_bytes=4"});
  // The short put and the probe may each cut in on one of its three links.
  EXPECT_NEAR(result.measured_time().seconds(), (500_ns + 300_ns + 100'004_ns + 300_ns).seconds(), 20e-9);
}

TEST(Reordering, MessagesMatchInOrderAndPayForIt) {
  const std::string lines =
      "0 store buf=b values=[1,2]; 0 send to=21 buf=b count=100000; 0 send to=21 buf=b offset=1 tag=1;";
  EXPECT_EQ(failure_of(64, lines + "21 recv from=0 tag=any buf=b count=100000; 21 expect buf=b values=[1]", adaptive),
            "");
  EXPECT_GT(run(64, lines + "21 recv from=0 tag=1; 21 mark name=end", adaptive).measured_time(), 100_us);
}

}  // namespace
}  // namespace breakeven

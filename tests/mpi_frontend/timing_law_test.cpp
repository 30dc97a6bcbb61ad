// The timing law that users' scripts rely on, row by row, on the reference platform.

#include "tests/support/support.hpp"

namespace breakeven {
namespace {

TEST(TimingLaw, SendToANeighbor) {
  EXPECT_EQ(run(64, "0 send to=1 count=1000; 1 recv from=0 count=1000").time, 500_ns + 100_ns + 1000_ns + 500_ns);
}

TEST(TimingLaw, SendOverSixHops) {
  EXPECT_EQ(run(64, "0 send to=42 count=1000; 42 recv from=0 count=1000").time, 500_ns + 600_ns + 1000_ns + 500_ns);
}

TEST(TimingLaw, PutAndFlushWaitsForTheAcknowledgement) {
  EXPECT_EQ(time_in_epoch("0 put win=w target=1 count=1000; 0 win_flush win=w target=1"),
            500_ns + 100_ns + 1000_ns + 100_ns);
}

TEST(TimingLaw, GetAndFlush) {
  EXPECT_EQ(time_in_epoch("0 get win=w target=1 count=1000; 0 win_flush win=w target=1"),
            500_ns + 100_ns + 100_ns + 1000_ns);
}

TEST(TimingLaw, PutAndFlushByProbe) {
  EXPECT_EQ(time_in_epoch("0 put win=w target=1 count=8; 0 win_flush win=w target=1", {"nic.remote_completion=probe"}),
            500_ns + 500_ns + 100_ns + 100_ns);
}

TEST(TimingLaw, FlushWithNothingOutstanding) {
  for (const char* completion : {"nic.remote_completion=ack", "nic.remote_completion=probe"}) {
    EXPECT_EQ(
        time_in_epoch("1 send to=0; 0 win_flush win=w target=1; 0 win_flush_all win=w; 0 win_flush_local_all win=w",
                      {completion}),
        Time());
  }
}

TEST(TimingLaw, DisseminationBarrier) {
  EXPECT_EQ(run(8, "all barrier", {"topology.kind=crossbar", "topology.nodes=8"}).time, 3 * (500_ns + 100_ns + 500_ns));
}

TEST(TimingLaw, TwoPutsShareALink) {
  const Result result = run(8, R"(
    all win_allocate win=w bytes=1MB; all win_lock_all win=w assert=[nocheck]; all mark name=start
    0 put win=w target=2 count=1000000; 1 put win=w target=3 count=1000000
    [0,1] win_flush_all win=w; [0,1] mark name=end)",
                            {"topology.dims=[8]"});
  for (const Time end : {result.marks.at("end").first, result.marks.at("end").last}) {
    EXPECT_NEAR((end - result.marks.at("start").last).seconds(), 2000e-6, 20e-6);
  }
}

TEST(TimingLaw, TheDocumentedResult) {
  const Result result = run(2, R"(
    all win_allocate win=w bytes=4096; all win_lock_all win=w assert=[nocheck]
    1 compute time=2ms; 0 compute time=1ms; 0 mark name=issued
    0 put win=w target=1 count=125 type=double; 0 win_flush win=w target=1; 0 mark name=done
    all win_unlock_all win=w; all win_free win=w)");
  EXPECT_EQ(result.time, 1100_ns + 2_ms + 1100_ns);
  EXPECT_EQ(result.marks.at("done").last, 1100_ns + 1_ms + 1700_ns);
  EXPECT_EQ(result.payload_bytes, 1000);
  EXPECT_EQ(result.ops, (std::map<std::string, std::int64_t>{{"win_allocate", 2},
                                                             {"win_lock_all", 2},
                                                             {"put", 1},
                                                             {"win_flush", 1},
                                                             {"win_unlock_all", 2},
                                                             {"win_free", 2}}));
}

TEST(TimingLaw, AShortPutPassesAGibibyteOnTheSameLink) {
  for (const char* completion : {"nic.remote_completion=ack", "nic.remote_completion=probe"}) {
    // Rank 0 goes to 2 by way of 1, whose own put goes on to 42.
    const Result result = run(64, R"(
      all win_allocate win=w bytes=1GiB; all win_lock_all win=w assert=[nocheck]
      1 put win=w target=42 count=1073741824; 1 win_flush_all win=w
      0 compute time=300ms; 0 mark name=start; 0 put win=w target=2 count=8; 0 win_flush win=w target=2; 0 mark name=end)",
                              {completion});
    EXPECT_LT(result.measured_time(), 100_us);
    EXPECT_GT(result.measured_time(), std::string(completion).ends_with("ack") ? 908_ns : 1400_ns)
        << "the link was not shared";
    EXPECT_GT(result.time, 1'073'741'824_ns);
    EXPECT_LT(result.events, 1'000'000);
  }
}

}  // namespace
}  // namespace breakeven

#include <fmt/core.h>

#include "tests/support/support.hpp"

namespace breakeven {
namespace {

TEST(Send, AnEagerOneReturnsAtOnceAndItsOverheadIsPaidOnce) {
  const Result result =
      run(2, "0 send to=1 count=1000; 0 mark name=sent; 1 compute time=1ms; 1 recv from=0 count=1000");
  EXPECT_EQ(result.marks.at("sent").last, 500_ns);
  EXPECT_EQ(result.time, 1_ms + 500_ns);
}

TEST(Send, ARendezvousWaitsForItsReceive) {
  const Result result =
      run(2, "0 send to=1 count=200000; 0 mark name=sent; 1 compute time=1ms; 1 recv from=0 count=200000");
  // The receiver takes the announcement and asks for the data; a hop later it starts to flow.
  const Time flowing = 1_ms + 500_ns + 500_ns + 100_ns;
  EXPECT_EQ(result.marks.at("sent").last, flowing + 200_us);
  EXPECT_EQ(result.time, flowing + 200_us + 100_ns + 500_ns);
}

TEST(Send, ASynchronousOneHearsOfTheMatch) {
  const Result result = run(2, "0 ssend to=1 count=0; 0 mark name=sent; 1 compute time=1ms; 1 recv from=0");
  EXPECT_EQ(result.marks.at("sent").last, 1_ms + 500_ns + 500_ns + 100_ns + 500_ns);
}

TEST(Send, BookkeepingLimitsTheRateButNotTheLatency) {
  const Changes slow = {"nic.retire_overhead=2us"};
  EXPECT_EQ(run(2, "0 send to=1 count=0; 1 recv from=0; 1 mark name=end", slow).measured_time(), 1100_ns);
  EXPECT_EQ(run(2, "0 send to=1 count=0; 0 send to=1 count=0; 1 recv from=0; 1 recv from=0; 1 mark name=end", slow)
                .measured_time(),
            2500_ns + 1100_ns);
}

TEST(Matching, KeepsOrderAcrossTagsWildcardsAndProtocols) {
  for (const char* delay : {"0s", "1ms"}) {
    EXPECT_EQ(failure_of(3, fmt::format(R"(
      0 store buf=b type=int32 values=[10,20,30]; 2 store buf=b type=int32 values=[40]
      0 isend to=1 tag=5 buf=b type=int32 count=100000 request=long
      0 send to=1 tag=6 buf=b offset=4 type=int32; 0 send to=1 tag=5 buf=b offset=8 type=int32; 0 wait request=long
      2 compute time=5ms; 2 send to=1 tag=5 buf=b type=int32
      1 compute time={}
      1 irecv from=2 tag=any buf=d type=int32 request=d; 1 irecv from=any tag=6 buf=b type=int32 request=b
      1 irecv from=0 tag=any buf=a type=int32 count=100000 request=a; 1 irecv from=any tag=any buf=c type=int32 request=c
      1 waitall requests=[a,b,c,d]
      1 expect buf=a type=int32 values=[10]; 1 expect buf=b type=int32 values=[20]
      1 expect buf=c type=int32 values=[30]; 1 expect buf=d type=int32 values=[40])",
                                        delay)),
              "");
  }
}

TEST(Matching, CollectivesAreOutOfAWildcardsReach) {
  EXPECT_EQ(failure_of(2, "1 irecv from=any tag=any request=r; all barrier; 0 send to=1; 1 wait request=r"), "");
}

TEST(Matching, RefusesTruncationAndMismatchedTypes) {
  EXPECT_THAT(failure_of(2, "0 send to=1 count=9; 1 recv from=0 count=8"),
              AllOf(HasSubstr("program: "), HasSubstr("t.jsonl:3: rank 1"), HasSubstr("truncated")));
  EXPECT_THAT(failure_of(2, "0 send to=1 type=int32; 1 recv from=0 type=float"),
              HasSubstr("rank 0 sends 1 x int32, but this rank receives 1 x float"));
}

TEST(Matching, LeftoversAreReported) {
  EXPECT_THAT(run(2, "0 send to=1; 1 irecv from=0 tag=3 request=r").notes,
              testing::ElementsAre(HasSubstr("never received: 1"), HasSubstr("never matched: 1")));
}

TEST(Deadlock, NamesWhoWaitsForWhom) {
  EXPECT_THAT(failure_of(2, "0 recv from=1 tag=7; 1 recv from=0; 0 send to=1; 1 send to=0 tag=7"),
              AllOf(HasSubstr("program: deadlock"), HasSubstr("cycle of waiting runs through ranks 0, 1"),
                    HasSubstr("t.jsonl:2: rank 0, recv: waits for rank 1 to send a message with tag 7"),
                    HasSubstr("t.jsonl:3: rank 1, recv: waits for rank 0")));
  EXPECT_THAT(failure_of(2, "0 send to=1 count=1000000; 1 send to=0 count=1000000"),
              HasSubstr("rank 0, send: waits for rank 1 to receive"));
  EXPECT_THAT(failure_of(3, "[0,1] barrier"),
              HasSubstr("waits for rank 2 to make this collective call, but that rank has ended"));
}

TEST(Requests, NullLiveAndReusedOnesPassAndOneNeverIssuedIsAnError) {
  EXPECT_EQ(failure_of(2, R"(
    0 isend to=1 request=r; 0 wait request=r; 0 wait request=r; 0 isend to=1 request=r; 0 isend to=null request=n
    0 waitall requests=[null,r,n]; 1 recv from=0; 1 recv from=0)"),
            "");
  EXPECT_THAT(failure_of(1, "0 compute time=1us; 0 waitall requests=[ghost]"),
              HasSubstr("t.jsonl:3: rank 0, waitall: the request \"ghost\" was never issued"));
}

TEST(Counts, AClassicCallTakesOnlyAnInt) {
  EXPECT_THAT(failure_of(2, "0 send to=1 count=2147483648"),
              AllOf(HasSubstr("program: "), HasSubstr("count is 2147483648"), HasSubstr("send_c")));
  Time previous;
  for (const std::int64_t count : {2'147'483'647L, 2'147'483'648L, 4'294'967'297L}) {
    const Result result =
        run(2, fmt::format("0 send_c to=1 type=int32 count={0}; 1 recv_c from=0 type=int32 count={0}", count));
    EXPECT_EQ(result.payload_bytes, 4 * count);
    EXPECT_GT(result.time, std::exchange(previous, result.time));
  }
  EXPECT_THAT(failure_of(2, "0 send_c to=1 type=double count=4611686018427387904"), HasSubstr("overflows"));
}

}  // namespace
}  // namespace breakeven

#include <fmt/core.h>

#include "tests/support/support.hpp"

namespace breakeven {
namespace {

std::string own_ranks(int ranks) {
  std::string lines;
  for (int rank = 0; rank < ranks; ++rank) lines += fmt::format("{0} store buf=me type=int32 values=[{0}];", rank);
  return lines;
}

/// Checks that these ranks' communicator "c" has these members, in order.
std::string has_members(const std::string& members) {
  return fmt::format("{0} allgather comm=c buf=me result=all type=int32; {0} expect buf=all type=int32 values={0};",
                     members);
}

TEST(Communicators, SplitOrdersByKeyAndThenByRank) {
  EXPECT_EQ(failure_of(6, own_ranks(6) +
                              "0 comm_split new=c color=7 key=5; [2,4] comm_split new=c color=7 key=-1; [1,3] "
                              "comm_split new=c color=0; 5 comm_split new=c color=undefined;" +
                              has_members("[2,4,0]") + has_members("[1,3]") +
                              "0 send comm=c to=0 buf=me type=int32; 2 recv comm=c from=2 buf=x type=int32"),
            "");
  EXPECT_THAT(failure_of(2, "0 comm_split new=c; 1 comm_split new=c color=undefined; 1 barrier comm=c"),
              HasSubstr("MPI_COMM_NULL"));
  EXPECT_THAT(failure_of(2, "0 comm_split new=c; 1 comm_split new=c color=1; 0 send comm=c to=1"),
              AllOf(HasSubstr("input: "), HasSubstr("t.jsonl:4: rank 0, send: rank 1 is out of range")));
}

TEST(Communicators, SplitTypeGivesANode) {
  EXPECT_EQ(failure_of(5,
                       own_ranks(5) + "all comm_split_type new=c split_type=shared;" + has_members("[0,1,2]") +
                           has_members("[3,4]"),
                       {"node.ranks=3"}),
            "");
}

TEST(Communicators, ADuplicateKeepsItsMessagesApart) {
  EXPECT_THAT(failure_of(2, "all comm_dup new=c; 0 send to=1 comm=c; 1 recv from=any tag=any"), HasSubstr("deadlock"));
}

TEST(Communicators, GroupsCombineInTheStandardsOrder) {
  const std::string groups =
      own_ranks(5) +
      "all comm_group new=g; all group_incl new=a group=g ranks=[3,1,4]; all group_excl new=b group=g ranks=[1,2];";
  for (const auto& [operation, members] :
       {std::pair("union", "[3,1,4,0]"), {"intersection", "[3,4]"}, {"difference", "[1]"}}) {
    EXPECT_EQ(
        failure_of(5,
                   groups +
                       fmt::format(
                           "all group_{} new=x group=a other=b; all comm_create new=c group=x; all group_free group=x;",
                           operation) +
                       has_members(members)),
        "")
        << operation;
  }
  EXPECT_EQ(failure_of(4, own_ranks(4) + "[0,1] comm_create new=c group=[1,0]; [2,3] comm_create new=c group=[2,3];" +
                              has_members("[1,0]") + has_members("[2,3]")),
            "");
  EXPECT_THAT(failure_of(2, "0 comm_create new=c group=[0,1]; 1 comm_create new=c group=[1,0]"),
              HasSubstr("gives another"));
}

TEST(Communicators, NodeAwareCollectivesWorkOnShuffledRanks) {
  EXPECT_EQ(failure_of(6,
                       own_ranks(6) +
                           R"([0,3] comm_split new=c key=2; [1,4] comm_split new=c key=1; [2,5] comm_split new=c key=0
    all reduce comm=c root=3 buf=me result=r type=int32; 4 expect buf=r type=int32 values=[15]
    all bcast comm=c root=3 buf=r type=int32; all expect buf=r type=int32 values=[15];)" +
                           has_members("[2,5,1,4,0,3]"),
                       {"node.ranks=3"}),
            "");
}

TEST(Communicators, OnlyOneThatSpansTheJobUsesTheGlobalNetworks) {
  const auto messages_of_barrier = [](const std::string& creation) {
    return run(64, creation + "; all barrier comm=c", {"platform=bgp"}).messages -
           run(64, creation, {"platform=bgp"}).messages;
  };
  EXPECT_EQ(messages_of_barrier("all comm_dup new=c"), 0);
  EXPECT_GT(messages_of_barrier("all comm_split_type new=c"), 0);
}

TEST(Requests, FailedPollsAndOneSuccessCompleteOneRequest) {
  std::string lines =
      "0 irecv from=1 tag=1 request=a; 0 irecv from=1 tag=2 request=b; 1 compute time=1ms; 1 send to=0 tag=2;";
  for (int i = 0; i < 1000; ++i) lines += "0 testany requests=[a,b] flag=false index=-32766;";
  const Result result = run(2, lines + "0 testany requests=[a,b] flag=true index=1; 0 mark name=end");
  EXPECT_EQ(result.measured_time(), 1_ms + 1101_ns);
  EXPECT_THAT(result.notes, testing::ElementsAre(HasSubstr("never matched: 1")));
}

TEST(Requests, WaitanyTakesOneAndWaitsomeAllThatAreComplete) {
  const std::string lines =
      "0 irecv from=1 request=a; 0 irecv from=2 request=b; 1 compute time=2ms; 2 compute time=1ms; [1,2] send to=0 "
      "count=0;";
  EXPECT_EQ(run(3, lines + "0 waitany requests=[a,b]; 0 mark name=end").measured_time(), 1_ms + 1200_ns);
  EXPECT_EQ(run(3, lines + "0 waitany requests=[a,b]; 0 waitsome requests=[a,b]; 0 mark name=end").measured_time(),
            2_ms + 1100_ns);
  EXPECT_EQ(run(3, lines + "0 testall requests=[a,b]; 0 testsome requests=[a,b]; 0 mark name=end").measured_time(),
            Time());
}

TEST(Requests, APersistentOneSendsWhatTheBufferHoldsAtEachStart) {
  const std::string made = "0 send_init to=1 buf=b request=r; 1 recv_init from=0 buf=b request=r;";
  EXPECT_EQ(failure_of(2, made + R"(
    0 store buf=b values=[1]; all start request=r; all wait request=r; 1 expect buf=b values=[1]
    0 store buf=b values=[2]; all start request=r; all wait request=r; 1 expect buf=b values=[2]; all wait request=r; all request_free request=r)"),
            "");
  EXPECT_THAT(failure_of(2, made + "1 start request=r; 1 start request=r"), HasSubstr("is active already"));
}

TEST(Requests, ProbeWaitsAndLeavesTheMessageAndSendrecvCannotDeadlock) {
  EXPECT_EQ(run(2, "0 compute time=1ms; 0 send to=1 count=0; 1 probe from=any tag=any; 1 mark name=end; 1 recv from=0")
                .measured_time(),
            1_ms + 1100_ns);
  EXPECT_EQ(failure_of(2, own_ranks(2) + R"(
    0 sendrecv_replace to=1 from=1 buf=me type=int32 count=100000; 1 sendrecv to=0 from=0 buf=me result=r type=int32 count=100000
    0 expect buf=me type=int32 values=[1]; 1 expect buf=r type=int32 values=[0])"),
            "");
}

}  // namespace
}  // namespace breakeven

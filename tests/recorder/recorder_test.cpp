#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "mpi_frontend/simulate.hpp"
#include "sim/files.hpp"
#include "sim/json.hpp"
#include "sim/text.hpp"
#include "tests/support/programs.hpp"

namespace breakeven {

namespace {

class Recorder : public testing::TestWithParam<std::string> {
 protected:
  Exit record(int ranks, const std::string& program, const Words& arguments = {}, const Words& options = {}) {
    return recorded(trace, under_real_mpi(GetParam(), ranks, program, arguments), options);
  }
  Result replay(const Changes& changes = {}) {
    return simulate(settings_with(changes + Changes{"workload.trace=" + trace}));
  }

  Scratch scratch;
  std::string trace = scratch.path("trace");
};

INSTANTIATE_TEST_SUITE_P(, Recorder, testing::Values("mpich", "openmpi"), [](const auto& each) { return each.param; });

TEST_P(Recorder, LeavesTheProgramsResultsAsTheyAreAndMissesNoCall) {
  const Exit plain = run_process(under_real_mpi(GetParam(), 3, "every_call"));
  ASSERT_EQ(plain.status, 0) << plain.out;
  EXPECT_THAT(record(3, "every_call").out, testing::StartsWith(plain.out));
  EXPECT_EQ(command({"check", trace}).out, "No findings.\n");

  // The program gathers once for each line that it prints.
  const Result result = replay();
  EXPECT_EQ(result.ops.at("gather"), 3 * std::ranges::count(plain.out, '\n'));
  EXPECT_EQ(result.ops.at("type_commit"), 3 * 10);
  EXPECT_EQ(result.ops.contains("allreduce_init_c"), GetParam() == "mpich");
  EXPECT_THAT(scratch.read("trace/rank-0.jsonl"), HasSubstr(R"("info":{"accumulate_ordering":"rar,raw,war,waw"})"));
}

TEST_P(Recorder, WritesEachProposalAsOneOp) {
  // Rank r offers 100 r + i in place i. On a ring of three, its neighbors are the other two.
  EXPECT_THAT(record(3, "proposals", {}, {"--compress"}).out,
              testing::StartsWith(
                  "reduce 302 202 102\nreducev 303201 203001 103101\nreducew 1303 1203 1103\nallflushall 201 1 101\n"));
  EXPECT_TRUE(std::filesystem::exists(trace + "/rank-2.jsonl.zst"));
  const Result result = replay();
  for (const char* op : {"neighbor_reduce", "neighbor_reducev", "neighbor_reducew", "win_allflushall"})
    EXPECT_EQ(result.ops.at(op), 3) << op;
  for (const char* op : {"isend", "barrier", "win_flush_all"}) EXPECT_FALSE(result.ops.contains(op)) << op;
  EXPECT_GE(result.marks.at("flushed").first, 2_ms);
}

// sst-dumpi 19
TEST_P(Recorder, FoldsFailedPollsAndNotesWhatAWildcardMatched) {
  ASSERT_EQ(record(2, "awkward", {"polls"}).status, 0);
  EXPECT_THAT(scratch.read("trace/rank-0.jsonl"),
              AllOf(HasSubstr(R"("progress":true,"polls":1000})"), HasSubstr(R"("matched_from":1,"matched_tag":42)"),
                    HasSubstr(R"("index":1)")));
  EXPECT_EQ(replay().ops.at("testany"), 1);
}

TEST_P(Recorder, LeavesATraceThatReplaysUpToTheCutWhenItIsKilled) {
  EXPECT_EQ(record(2, "awkward", {"killed"}).status, 1);
  const Result result = replay();
  EXPECT_EQ(result.ops.at("barrier"), 200);
  EXPECT_THAT(result.notes, testing::Contains(HasSubstr("cut short")));
}

// sst-dumpi 8
TEST_P(Recorder, NamesWhatIsNotSimulated) {
  ASSERT_EQ(record(2, "awkward", {"unsupported"}).status, 0);
  EXPECT_THAT(failure_of([&] { replay(); }), AllOf(HasSubstr("input: "), HasSubstr("intercomm_create (2 in all)")));
  const Result result = replay({"workload.skip_unsupported=true"});
  EXPECT_EQ(result.skipped, (std::map<std::string, std::int64_t>{{"barrier", 2}, {"intercomm_create", 2}}));
  EXPECT_EQ(result.ops.at("barrier"), 2);
}

TEST_P(Recorder, RecordsWhatCallbacksCallAndReductionsOfChars) {
  ASSERT_EQ(record(2, "awkward", {"callbacks"}).status, 0);
  EXPECT_EQ(replay().ops,
            (std::map<std::string, std::int64_t>{{"allreduce", 2}, {"barrier", 2}, {"comm_dup", 2}, {"comm_free", 2}}));
}

TEST_P(Recorder, TakesNoWaitInFinalizeForComputation) {
  ASSERT_EQ(record(2, "awkward", {"late"}, {"--clock", "wall"}).status, 0);
  // Rank 1 sleeps for a second, and rank 0 spends that in MPI_Finalize. Times are written in nanoseconds.
  const auto has_a_second = testing::ContainsRegex(R"("compute","time":(9[0-9]{8}|[0-9]{10,})e-9)");
  EXPECT_THAT(scratch.read("trace/rank-1.jsonl"), has_a_second);
  EXPECT_THAT(scratch.read("trace/rank-0.jsonl"), Not(has_a_second));
}

TEST(Record, KeepsAnEarlierTraceAndSaysWhenNothingWasRecorded) {
  const Scratch scratch;
  scratch.write("old/rank-0.jsonl", "kept");
  EXPECT_THAT(command({"record", "-o", scratch.path("old"), "--", "true"}).messages,
              HasSubstr("holds a trace already"));
  EXPECT_EQ(scratch.read("old/rank-0.jsonl"), "kept");
  const Exit exit = command({"record", "-o", scratch.path("new"), "--", "true"});
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.messages, HasSubstr("nothing was recorded"));
}

}  // namespace

}  // namespace breakeven

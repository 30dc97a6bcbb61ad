// The shipped platforms against published measurements. The curves are other people's data and are not in this
// repository; without them these tests are skipped.

#include <fmt/core.h>

#include <algorithm>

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

// The progress-mode curves were taken through ARMCI, whose own work is 7.08 - 3.29 us for each operation.
const std::string armci = "0 compute time=3.79us;";

double armci_get(std::int64_t bytes, const std::string& progress) {
  return per_operation(fmt::format("{}0 get win=w target=1 count={}; 0 win_flush win=w target=1", armci, bytes),
                       bgp + Changes{"mpi.progress=" + progress});
}

/// In MB/s, to a target that computes. The benchmark's source was not found. That the target comes back to the library
/// after a second for every 2 MiB, or for every 1,000 short operations, is read off its curve.
double armci_accumulate(std::int64_t bytes, const std::string& progress) {
  const std::int64_t operations = std::clamp<std::int64_t>((2 << 20) / bytes, 1, 1000);
  const std::string each = fmt::format(
      "{}0 accumulate win=w target=1 type=double count={}; 0 win_flush_local win=w target=1", armci, bytes / 8);
  const std::string lines =
      "1 compute time=1s;" + repeated(static_cast<int>(operations), each) + "0 win_flush win=w target=1";
  return static_cast<double>(operations * bytes) /
         microseconds(time_in_epoch(lines, bgp + Changes{"mpi.progress=" + progress}, 2));
}

TEST(Validation, BgpProgressModesComeOutInOrder) {
  for (const std::int64_t bytes : {8, 2048, 131072}) {
    EXPECT_LT(armci_get(bytes, "in_mpi"), armci_get(bytes, "thread"));
    EXPECT_LT(armci_get(bytes, "thread"), armci_get(bytes, "interrupt"));
    EXPECT_GT(armci_accumulate(bytes, "thread"), armci_accumulate(bytes, "interrupt"));
    EXPECT_GT(armci_accumulate(bytes, "interrupt"), 10 * armci_accumulate(bytes, "in_mpi"));
  }
}

TEST(Validation, BgpGetByProgressMode) {
  for (const auto& mode : {std::pair("armci_plain_us", "in_mpi"),
                           {"armci_helper_thread_us", "thread"},
                           {"armci_interrupts_us", "interrupt"}}) {
    expect_median_within(0.1, "bgp_get_latency_progress_modes.csv", mode.first,
                         [&](std::int64_t bytes) { return armci_get(bytes, mode.second); });
  }
}

TEST(Validation, BgpAccumulateByProgressMode) {
  for (const auto& mode :
       {std::pair("neither_MBps", "in_mpi"), {"helper_thread_MBps", "thread"}, {"interrupts_MBps", "interrupt"}}) {
    expect_median_within(0.3, "bgp_acc_bw_progress_modes.csv", mode.first,
                         [&](std::int64_t bytes) { return armci_accumulate(bytes, mode.second); });
  }
}

TEST(Validation, AriesPingPong) {
  expect_median_within(0.1, "aries_xc_latency.csv", "mpi_us",
                       [](std::int64_t bytes) { return one_way(bytes, {"platform=aries", "node.ranks=1"}); });
}

TEST(Validation, ShortMessagesOfTheOtherMachines) {
  // [PPT], [BPRESS] and [LANL].
  for (const auto& [platform, measured] : {std::pair("gemini", 1.27), {"infiniband", 1.4}, {"slingshot", 1.61}}) {
    EXPECT_NEAR(one_way(8, {std::string("platform=") + platform, "node.ranks=1"}), measured, 0.05 * measured)
        << platform;
  }
}

std::string buffers_in(const std::string& memory) {
  return fmt::format("all buffer name=out bytes=1GiB memory={0}; all buffer name=in bytes=1GiB memory={0};", memory);
}

/// The time of the second of two rounds, since the first registers the buffers.
double warm(int ranks, const std::string& memory, const std::string& round, const Changes& machine) {
  return microseconds(
      run(ranks, buffers_in(memory) + round + "; 0 mark name=start;" + round + "; 0 mark name=end", machine)
          .measured_time());
}

TEST(Validation, SummitPingPong) {
  for (const auto& [column, memory] : {std::pair("cpu_internode_us", "host"), {"gpu_internode_us", "accelerator"}}) {
    expect_median_within(0.1, "ibedr_summit_pingpong.csv", column, [kind = memory](std::int64_t bytes) {
      const std::string round = fmt::format(
          "0 send to=1 buf=out {0}; 1 recv from=0 buf=in {0}; 1 send to=0 buf=out {0}; 0 recv from=1 buf=in {0}",
          fmt::format("count={}", bytes));
      return warm(2, kind, round, {"platform=infiniband", "node.ranks=1"}) / 2;
    });
  }
}

TEST(Validation, AlpsGpuBandwidthOverTheHosts) {
  const auto megabytes_a_second = [](std::int64_t bytes, const std::string& memory) {
    std::string round;
    for (int i = 0; i < 64; ++i)
      round += fmt::format("0 isend to=1 buf=out count={0} request=r{1}; 1 irecv from=0 buf=in count={0} request=r{1};",
                           bytes, i);
    for (int i = 0; i < 64; ++i) round += fmt::format("all wait request=r{};", i);
    return 64.0 * static_cast<double>(bytes) /
           warm(2, memory, round + "1 send to=0; 0 recv from=1", {"platform=slingshot", "node.ranks=1"});
  };
  const auto host = measured_curve("ss11_alps_osu_host_gpu.csv", "ompi_bw_host_MBps");
  expect_median_within(0.1, "ss11_alps_osu_host_gpu.csv", "ompi_bw_gpu_MBps", [&](std::int64_t bytes) {
    return host.at(static_cast<double>(bytes)) * megabytes_a_second(bytes, "accelerator") /
           megabytes_a_second(bytes, "host");
  });
}

TEST(Validation, PolarisGpuAllreduceOverTheHosts) {
  // [ALCF-OSU], 8 B: 49.6 - 4.18, 56.1 - 9.53 and 59.6 - 12.58 us on 2, 8 and 16 nodes.
  for (const auto& [ranks, more] : {std::pair(8, 45.42), {32, 46.57}, {64, 47.02}}) {
    const auto time_in = [size = ranks](const std::string& memory) {
      return warm(size, memory, "all allreduce buf=out result=in type=double", {"platform=slingshot", "node.ranks=4"});
    };
    EXPECT_NEAR(time_in("accelerator") - time_in("host"), more, 0.05 * more);
  }
}

TEST(Validation, JaguarPutBandwidth) {
  // The plateau of the native ARMCI put in [IPDPS12], Fig. 3: 1.11 units of 1000 x 2^20 B/s.
  const double microseconds_each = per_operation("0 put win=w target=1 count=16777216; 0 win_flush win=w target=1",
                                                 {"platform=jaguar", "node.ranks=1"});
  EXPECT_NEAR(16777216 / microseconds_each, 1.11 * 1048.576, 30);
}

}  // namespace
}  // namespace breakeven

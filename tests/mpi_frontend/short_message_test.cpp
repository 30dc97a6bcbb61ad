#include <fmt/format.h>

#include <array>
#include <string>

#include "tests/support/support.hpp"

namespace breakeven {

namespace {

const Changes slow_ring = {"topology.dims=[8]", "nic.send_overhead=0", "nic.receive_overhead=0", "packet.payload=1000"};

TEST(LonePackets, AreServedInOrderOfArrival) {
  // Rank 1's packet has the link to 2 for 1 us. Rank 0's comes 100 ns later, waits, and has two more hops.
  const Result result =
      run(4, "0 send to=3 count=1000; 1 send to=2 count=1000; 2 recv from=1 count=1000; 3 recv from=0 count=1000",
          slow_ring);
  EXPECT_EQ(result.time, 1_us + 2 * 100_ns + 1_us);
}

TEST(LonePackets, ABurstDoesNotGoAheadOfThem) {
  std::string lines = "0 compute time=50us; 0 send to=2 count=8; 2 recv from=0 count=8; 2 mark name=got;";
  for (int each = 0; each < 200; ++each) lines += "1 send to=2 count=1000; 2 recv from=1 count=1000;";
  // It reaches the shared link at 50.1 us, and gets it when the burst's packet ends.
  EXPECT_EQ(run(3, lines, slow_ring).marks.at("got").last, 51_us + 100_ns + 8_ns);
}

TEST(LonePackets, KeepAPairsOrderAmongTrains) {
  for_seeds(30, [](Random& random) {
    std::string lines;
    for (int each = 0; each < 120; ++each) {
      const std::int64_t from = random.below(3);
      const std::int64_t count = std::array{0, 0, 8, 900, 1000, 5000}[random.below(6)];
      const std::int64_t to = 3 + random.below(2);
      lines +=
          fmt::format("{0} compute time={1}ns; {0} send to={2} count={3};", from, 100 * random.below(8), to, count);
      // A message that overtook would meet a receive of another size.
      lines += fmt::format("{} recv from={} count={};", to, from, count);
    }
    EXPECT_EQ(failure_of(5, lines, slow_ring + Changes{"topology.kind=mesh"}), "");
  });
}

}  // namespace

}  // namespace breakeven

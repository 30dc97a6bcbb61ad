#include "models/topology/topology.hpp"

#include <algorithm>
#include <set>

#include "models/placement.hpp"
#include "tests/models/routes.hpp"

namespace breakeven {
namespace {

int ring_distance(int from, int to, int length) { return std::min(std::abs(from - to), length - std::abs(from - to)); }

TEST(Torus, EveryRouteIsShortestEvenOnAxesOfOneAndTwo) {
  for (const auto& [x, y] : {std::pair(1, 4), {2, 2}, {2, 3}, {4, 4}, {5, 3}}) {
    const auto torus = topology_with({"topology.dims=" + list_of({x, y})});
    for (int from = 0; from < x * y; ++from) {
      for (int to = 0; to < x * y; ++to) {
        EXPECT_EQ(std::ssize(route_of(*torus, from, to)),
                  ring_distance(from % x, to % x, x) + ring_distance(from / x, to / x, y));
      }
    }
  }
}

TEST(Torus, FinishesOneDimensionBeforeTheNext) {
  std::vector<int> dimensions;
  for (const Hop hop : route_of(*topology_with({}), 0, 42)) dimensions.push_back(hop.kind);
  EXPECT_THAT(dimensions, testing::ElementsAre(0, 0, 1, 1, 2, 2));
}

TEST(Torus, SharesHalfWayTiesEvenly) {
  // 8 routes of 4 hops over 16 links: 2 on each if they split evenly, 4 on half of them if not.
  const auto ring = topology_with({"topology.dims=[8]"});
  std::map<LinkId, int> load;
  for (int from = 0; from < 8; ++from) {
    for (const Hop hop : route_of(*ring, from, (from + 4) % 8)) ++load[hop.link];
  }
  EXPECT_EQ(load.size(), 16U);
  for (const auto& [link, routes] : load) EXPECT_EQ(routes, 2);
}

TEST(Mesh, DoesNotWrap) {
  EXPECT_EQ(route_of(*topology_with({"topology.kind=mesh"}), 0, 63).size(), 9U);
  EXPECT_EQ(route_of(*topology_with({"topology.wrap=[false,true,true]"}), 0, 63).size(), 5U);
}

TEST(Partitions, AJobGetsTheSmallestThatHoldsIt) {
  const auto shape_for = [](int ranks) {
    return Placement(settings_with({"platform=bgp"}), ranks).topology().describe();
  };
  EXPECT_EQ(shape_for(2), "4x4x4 mesh");
  EXPECT_EQ(shape_for(257), "4x4x8 mesh");
  EXPECT_EQ(shape_for(1024), "8x4x8 mesh");
  EXPECT_EQ(shape_for(2048), "8x8x8 torus");
  EXPECT_EQ(shape_for(294'912), "72x32x32 torus");
  EXPECT_THAT(failure_of([&] { shape_for(294'913); }), AllOf(HasSubstr("impossible"), HasSubstr("73728")));
}

TEST(Placement, CompactIsABoxAndBlockIsARow) {
  const auto nodes_of = [](const std::string& policy) {
    const Placement job(settings_with({"platform=jaguar", "node.placement=" + policy}), 8 * 12);
    std::set<int> nodes;
    for (int rank = 0; rank < job.ranks(); ++rank) nodes.insert(job.port_of(rank));
    return nodes;
  };
  EXPECT_THAT(nodes_of("compact"), testing::ElementsAre(0, 1, 25, 26, 800, 801, 825, 826));
  EXPECT_THAT(nodes_of("block"), testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

}  // namespace
}  // namespace breakeven

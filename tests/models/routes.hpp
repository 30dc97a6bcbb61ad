#pragma once

#include "models/topology/topology.hpp"
#include "tests/support/support.hpp"

namespace breakeven {

inline std::unique_ptr<Topology> topology_with(const Changes& changes) {
  return make_topology(settings_with(changes), 1, 1);
}

struct FixedLoads final : LinkLoads {
  Time backlog(LinkId link) const override { return loads.contains(link) ? loads.at(link) : Time(); }
  std::map<LinkId, Time> loads;
};

inline std::vector<Hop> route_of(const Topology& topology, int from, int to, const FixedLoads& loads = {}) {
  std::vector<Hop> hops;
  for (Route route = topology.start(from, to); !route.arrived && hops.size() < 100;)
    hops.push_back(topology.advance(route, loads));
  return hops;
}

}  // namespace breakeven

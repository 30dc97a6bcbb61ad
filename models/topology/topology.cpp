#include "models/topology/topology.hpp"

#include <numeric>

#include "models/topology/kinds.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

using Factory = std::unique_ptr<Topology> (*)(const TopologyRequest&);

const ChoiceParameter<Factory> kind{{"topology.kind", "", "The shape of the network."},
                                    {{"torus", make_torus}, {"mesh", make_mesh}, {"crossbar", make_crossbar}}};
const RateParameter link_bandwidth{{"link.bandwidth", "unlimited", "One link, in each direction."}};
const TimeParameter link_latency{{"link.latency", "0s", "One hop: a link and the router behind it."}};

}  // namespace

std::vector<int> Topology::compact_nodes(int count) const {
  std::vector<int> first(count);
  std::iota(first.begin(), first.end(), 0);
  return first;
}

std::unique_ptr<Topology> make_topology(const Settings& settings, int job_nodes, int nics_per_node) {
  return kind(settings)({settings, job_nodes, nics_per_node, {link_bandwidth(settings), link_latency(settings)}});
}

void missing_for_kind(const Settings& settings, std::string_view path) {
  const Value given = kind.value(settings);
  given.fail(given.to_text() + " needs " + std::string(path));
}

}  // namespace breakeven

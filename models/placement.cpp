#include "models/placement.hpp"

#include <fmt/core.h>

#include "sim/errors.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

enum class Policy { block, compact };

const IntegerParameter ranks_per_node{{"node.ranks", "1", "Ranks on each node. Each has a core of its own."}, 1, 4096};
const IntegerParameter nic_count{
    {"node.nics", "1", "NICs in each node. The node's ranks are divided among them in blocks."}, 1, 16};
const ChoiceParameter<Policy> policy{
    {"node.placement", "block",
     "Which nodes a job gets: the first ones, or a box that is as near to a cube as may be."},
    {{"block", Policy::block}, {"compact", Policy::compact}}};

}  // namespace

Placement::Placement(const Settings& settings, int ranks) : nics_per_node_(static_cast<int>(nic_count(settings))) {
  const auto per_node = static_cast<int>(ranks_per_node(settings));
  nodes_ = (ranks + per_node - 1) / per_node;
  topology_ = make_topology(settings, nodes_, nics_per_node_);
  if (nodes_ > topology_->nodes()) {
    throw Impossible(fmt::format("{} ranks need {} nodes at node.ranks = {}, but the {} has only {}", ranks, nodes_,
                                 per_node, topology_->describe(), topology_->nodes()));
  }
  const std::vector<int> chosen = policy(settings) == Policy::compact ? topology_->compact_nodes(nodes_)
                                                                      : topology_->Topology::compact_nodes(nodes_);
  seats_.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const int node = rank / per_node;
    const int local_nic = rank % per_node * nics_per_node_ / per_node;
    seats_.push_back({node, node * nics_per_node_ + local_nic, chosen[node] * nics_per_node_ + local_nic});
  }
}

}  // namespace breakeven

#include <fmt/core.h>

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <boost/range/iterator_range_core.hpp>

#include "models/topology/graphviz.hpp"
#include "models/topology/kinds.hpp"
#include "sim/parameter.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

/// Any network. Packets take the routes of least latency, and of those the ones with fewest hops. Among equals a pair
/// of nodes always takes the same one, unless routing is adaptive.
class AnyGraph final : public Topology {
 public:
  explicit AnyGraph(const TopologyRequest& request)
      : nics_per_node_(request.nics_per_node), adaptive_(request.adaptive) {
    const DrawnNetwork drawn = read_graphviz_network(required(topology_file, request.settings), request.link);
    std::vector<std::pair<int, int>> ends;
    std::vector<Direction> directions;
    for (const DrawnNetwork::Cable& cable : drawn.cables) {
      ends.insert(ends.end(), {{cable.one_end, cable.other_end}, {cable.other_end, cable.one_end}});
      // A picosecond more makes every hop count, even where latency is zero.
      const Time weight = cable.kind.latency + 1_ps;
      if (weight > 1000_ms) topology_file.value(request.settings).fail("a cable's latency is above the limit of 1 s");
      directions.insert(directions.end(), 2, {weight.picoseconds(), static_cast<int>(link_kinds_.size())});
      link_kinds_.push_back(cable.kind);
    }
    graph_ =
        Graph(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), directions.begin(), drawn.names.size());
    distances_.resize(drawn.nodes);
    names_ = drawn.names;
    if (drawn.nodes == 0) topology_file.value(request.settings).fail("the graph has no nodes, only routers or nothing");
    for (int node = 0; node < drawn.nodes; ++node) {
      if (distances_to(0)[node] != INT64_MAX) continue;
      topology_file.value(request.settings)
          .fail(
              fmt::format("there is no route from {} to {}", in_quotes(drawn.names[node]), in_quotes(drawn.names[0])));
    }
  }

  std::string describe() const override { return fmt::format("graph of {} nodes", nodes()); }
  int nodes() const override { return static_cast<int>(distances_.size()); }
  LinkId links() const override { return static_cast<LinkId>(boost::num_edges(graph_)); }
  std::string name_of(LinkId link) const override {
    const auto edge = boost::edge_from_index(static_cast<std::size_t>(link), graph_);
    return fmt::format("{} to {}", names_[boost::source(edge, graph_)], names_[boost::target(edge, graph_)]);
  }
  bool reorders() const override { return adaptive_; }

  Route start(int source_nic, int destination_nic) const override {
    const int from = source_nic / nics_per_node_;
    const int to = destination_nic / nics_per_node_;
    return {.source = from, .destination = to, .at = from, .arrived = from == to};
  }

  Hop advance(Route& route, const LinkLoads& loads) const override {
    const std::vector<std::int64_t>& distance = distances_to(route.destination);
    std::pair<Time, std::uint64_t> least{Time::never(), 0};
    Graph::edge_descriptor best;
    for (const auto& edge : boost::make_iterator_range(boost::out_edges(static_cast<std::size_t>(route.at), graph_))) {
      if (distance[boost::target(edge, graph_)] + graph_[edge].weight != distance[route.at]) continue;
      const std::pair rank(adaptive_ ? loads.backlog(static_cast<LinkId>(edge.idx)) : Time(),
                           Random(route.source * nodes() + route.destination, edge.idx).next());
      if (rank < least) std::tie(least, best) = std::pair(rank, edge);
    }
    route.at = static_cast<int>(boost::target(best, graph_));
    route.arrived = route.at == route.destination;
    return {static_cast<LinkId>(best.idx), graph_[best].kind};
  }

 private:
  struct Direction {
    std::int64_t weight;
    int kind;
  };
  using Graph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Direction>;

  /// Worked out when a node is first sent to. Cables go both ways, so distances from it are distances to it.
  const std::vector<std::int64_t>& distances_to(int node) const {
    std::vector<std::int64_t>& distance = distances_[node];
    if (distance.empty()) {
      distance.resize(boost::num_vertices(graph_));
      boost::dijkstra_shortest_paths_no_color_map(
          graph_, node, boost::weight_map(boost::get(&Direction::weight, graph_)).distance_map(distance.data()));
    }
    return distance;
  }

  int nics_per_node_;
  bool adaptive_;
  Graph graph_;
  std::vector<std::string> names_;
  mutable std::vector<std::vector<std::int64_t>> distances_;
};

}  // namespace

std::unique_ptr<Topology> make_graph(const TopologyRequest& request) { return std::make_unique<AnyGraph>(request); }

}  // namespace breakeven

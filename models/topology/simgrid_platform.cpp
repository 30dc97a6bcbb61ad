#include "models/topology/simgrid_platform.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/topology/kinds.hpp"
#include "sim/errors.hpp"
#include "sim/files.hpp"
#include "sim/int_map.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

constexpr std::size_t largest_file = 256 << 20;

/// SimGrid's interface does not tell whether a link has a profile.
std::string without_profiles(const std::string& path) {
  const std::string text = read_file(path, largest_file);
  refuse_utf16(path, text);
  for (const char* word : {"bandwidth_file", "latency_file", "state_file", "<trace_connect"}) {
    const std::size_t at = text.find(word);
    if (at == std::string::npos) continue;
    throw InputError(fmt::format("{}:{}: {}: resources that change over time are not supported", path,
                                 std::ranges::count(text.substr(0, at), '\n') + 1, word));
  }
  return path;
}

class SimGridRoutes final : public Topology {
 public:
  explicit SimGridRoutes(const TopologyRequest& request)
      : platform_(required(topology_file, request.settings)), nics_per_node_(request.nics_per_node) {
    if (request.adaptive)
      throw Impossible("a SimGrid platform has fixed routes, so topology.routing cannot be adaptive");
    link_kinds_ = platform_.links();
  }

  std::string describe() const override { return fmt::format("SimGrid platform of {} hosts", nodes()); }
  int nodes() const override { return platform_.hosts(); }
  LinkId links() const override { return static_cast<LinkId>(link_kinds_.size()); }

  Route start(int source_nic, int destination_nic) const override {
    const int from = source_nic / nics_per_node_;
    const int to = destination_nic / nics_per_node_;
    return {.source = from, .destination = to, .arrived = from == to};
  }

  Hop advance(Route& route, const LinkLoads& /*loads*/) const override {
    std::vector<LinkId>& links = routes_[std::int64_t{route.source} * nodes() + route.destination];
    if (links.empty()) links = platform_.route(route.source, route.destination);
    const LinkId link = links[route.at++];
    route.arrived = route.at == std::ssize(links);
    return {link, link};
  }

 private:
  mutable SimGridPlatform platform_;
  int nics_per_node_;
  mutable IntMap<std::vector<LinkId>> routes_;
};

}  // namespace

SimGridPlatform::SimGridPlatform(const std::string& path)
    : path_(without_profiles(path)),
      server_({beside_program("simgrid-routes"), path, std::to_string(most_nodes)}, {.talks = true}) {
  const std::vector<double> sizes = next_answer();
  hosts_ = static_cast<int>(sizes.at(0));
  first_host_speed_ = sizes.at(1);
  while (static_cast<double>(links_.size()) < sizes.at(2)) {
    const std::vector<double> link = next_answer();
    links_.push_back({Rate::per_second(link.at(0)), Time::from_seconds(link.at(1)), link.at(2) != 0});
  }
}

std::vector<LinkId> SimGridPlatform::route(int from, int to) {
  server_.say(fmt::format("{} {}", from, to));
  const std::vector<double> links = next_answer();
  return {links.begin(), links.end()};
}

/// An answer is an = and numbers. Whatever else the server prints is SimGrid's reason for giving up.
std::vector<double> SimGridPlatform::next_answer() {
  std::string complaint;
  while (const auto line = server_.hear()) {
    if (line->starts_with("= ")) {
      std::vector<double> numbers;
      for (const std::string& word : split(line->substr(2), ' ')) numbers.push_back(std::stod(word));
      return numbers;
    }
    if (complaint.empty()) complaint = trim(on_one_line(*line));
  }
  const std::size_t place = complaint.find(path_ + ':');
  if (place != std::string::npos) throw InputError(complaint.substr(place));
  throw InputError(fmt::format("{}: {}", path_, complaint.empty() ? "SimGrid cannot load it" : complaint));
}

std::unique_ptr<Topology> make_simgrid(const TopologyRequest& request) {
  return std::make_unique<SimGridRoutes>(request);
}

}  // namespace breakeven

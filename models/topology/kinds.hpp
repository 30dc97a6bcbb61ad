#pragma once

#include <memory>
#include <string_view>

#include "models/topology/topology.hpp"

namespace breakeven {

std::unique_ptr<Topology> make_torus(const TopologyRequest& request);
std::unique_ptr<Topology> make_mesh(const TopologyRequest& request);
std::unique_ptr<Topology> make_crossbar(const TopologyRequest& request);

/// Complains, at the line of topology.kind, that this kind needs the parameter `path`.
[[noreturn]] void missing_for_kind(const Settings& settings, std::string_view path);

/// A parameter that the chosen kind cannot do without.
template <class P>
auto required(const P& parameter, const Settings& settings) {
  if (!parameter.is_set(settings)) missing_for_kind(settings, parameter.path());
  return parameter(settings);
}

}  // namespace breakeven

#pragma once

#include <functional>
#include <map>
#include <vector>

#include "study/scenario.hpp"
#include "study/workers.hpp"

namespace breakeven {

/// One variant on one platform, by x.
using Curve = std::map<double, Measurement>;
/// One platform's curves, in the order of the scenario's variants.
using Panel = std::vector<Curve>;

/// How a variant stands against the baseline at one x.
struct Standing {
  enum class Kind { wins, ties, loses, undecided };

  double x;
  Kind kind;
  Time own;
  Time baseline;
};

/// At each x where the variant and all baselines were simulated. If either side is impossible there, it is undecided.
std::vector<Standing> standings(const Scenario& scenario, const Panel& panel, std::size_t variant);

using ShowProgress = std::function<void(std::size_t done, std::size_t planned)>;

/// Simulates every variant on the grid. Then it bisects wherever a variant starts or stops winning or being possible,
/// until the two sides are adjacent or within 1%. Returns a panel for each platform.
std::vector<Panel> sweep(const Scenario& scenario, int jobs, const ShowProgress& progress);

}  // namespace breakeven

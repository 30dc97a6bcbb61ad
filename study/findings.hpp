#pragma once

#include <string>
#include <vector>

#include "study/sweep.hpp"

namespace breakeven {

struct Crossover {
  std::size_t platform;
  std::size_t variant;
  double x;
  double low;
  double high;
  bool wins_above;
  Time time;  ///< The variant's, on the side where it wins.
};

/// Where a variant becomes impossible.
struct Limit {
  std::size_t platform;
  std::size_t variant;
  double low;
  double high;
  bool possible_above;
  std::string reason;
};

/// What a sweep found.
struct Findings {
  Findings(const Scenario& asked, std::vector<Panel> simulated);

  const Scenario& scenario;
  std::vector<Panel> panels;
  std::vector<Crossover> crossovers;
  std::vector<Limit> limits;
  /// For each platform, a plain sentence on each crossover, each variant without one, and each limit.
  std::vector<std::vector<std::string>> sentences;
};

}  // namespace breakeven

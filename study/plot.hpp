#pragma once

#include <string>

#include "study/findings.hpp"

namespace breakeven {

/// Writes plot.gp and plot.csv, which the user may restyle, and has gnuplot draw plot.svg, plot.pdf and plot.png from
/// them. relative.* are the same, with each time over the baseline's. Returns a warning if it could not.
std::string draw_plots(const Findings& findings, const std::string& folder);

}  // namespace breakeven

#pragma once

#include <string>
#include <vector>

#include "study/findings.hpp"

namespace breakeven {

/// One page that needs no other file: the verdicts, the plots, the tables and what was assumed.
std::string report_html(const Findings& findings, const std::vector<std::string>& svg_plots);

}  // namespace breakeven

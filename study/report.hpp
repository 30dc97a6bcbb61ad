#pragma once

#include <string>
#include <string_view>

#include "study/findings.hpp"

namespace breakeven {

/// One page that needs no other file: the verdicts, the plot, the tables and what was assumed.
std::string report_html(const Findings& findings, std::string_view plot_svg);

}  // namespace breakeven

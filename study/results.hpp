#pragma once

#include <string>

#include "study/findings.hpp"

namespace breakeven {

/// What results.json holds.
Value results_value(const Findings& findings);
std::string results_csv(const Findings& findings);

/// Writes results.json, results.csv, the plots, summary.md and report.html. Each file appears whole or not at all.
/// Returns a warning if the plots could not be drawn.
std::string write_results(const Findings& findings, const std::string& folder);

}  // namespace breakeven

#pragma once

#include <string>

#include "study/findings.hpp"

namespace breakeven {

/// What results.json holds.
Value results_value(const Findings& findings);
std::string results_csv(const Findings& findings);

/// Makes the folder, and checks that it can be written, before hours are spent on what is to go there.
void prepare_folder(const std::string& folder);

/// Writes results.json, results.csv, the plots and report.html. Each file appears whole or not at all. Returns a
/// warning if the plots could not be drawn.
std::string write_results(const Findings& findings, const std::string& folder);

}  // namespace breakeven

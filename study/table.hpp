#pragma once

#include <string>
#include <vector>

#include "study/findings.hpp"

namespace breakeven {

/// Rows of cells. The first row is the heading.
using Table = std::vector<std::vector<std::string>>;

/// A platform's times on the grid, a column for each variant by its number, and the fastest marked with a star.
Table time_table(const Findings& findings, std::size_t platform);
/// The same for extra buffer memory. It is empty if all variants need the same.
Table memory_table(const Findings& findings, std::size_t platform);
/// "(1) name, a baseline"
std::string column_key(const Scenario& scenario, std::size_t variant);

/// Columns padded with spaces. Control characters become spaces.
std::string to_text(const Table& table, bool align_right);

}  // namespace breakeven

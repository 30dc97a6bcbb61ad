#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "mpi_frontend/op/workload.hpp"

namespace breakeven {

class Trace;

/// One line of our format, with its newline.
std::string line_for(int rank, const Op& op, const Names& names);
std::string header_for(int ranks);

/// Writes a whole trace in our format, rank by rank.
void write_trace(Trace& trace, const std::function<void(std::string_view)>& write);

}  // namespace breakeven

#pragma once

#include <string>

#include "mpi_frontend/runtime/result.hpp"
#include "sim/settings.hpp"

namespace breakeven {

/// The name of the pattern that the settings choose, or nothing if they give a trace.
std::string pattern_of(const Settings& settings);

/// Checks the settings, and runs the workload that they name on the machine that they describe.
/// Throws InputError, Impossible or ProgramError.
Result simulate(const Settings& settings);

}  // namespace breakeven

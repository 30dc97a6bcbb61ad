#pragma once

#include <ostream>
#include <string>

#include "cli/commands.hpp"

namespace breakeven {

/// Prints a run's result, as JSON or as tables, and its notes as messages.
void print_result(const Value& result, const std::string& platform, bool json, std::ostream& out,
                  std::ostream& messages);

}  // namespace breakeven

#pragma once

#include <iosfwd>

namespace breakeven {

/// Runs the program and returns its exit status.
int run_command_line(int argc, const char* const* argv, std::ostream& out, std::ostream& messages);

}  // namespace breakeven

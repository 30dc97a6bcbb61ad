#pragma once

#include <memory>
#include <string>

#include "mpi_frontend/op/workload.hpp"

namespace breakeven {

/// Reads and checks a trace: a file of JSON lines, or a folder of them. Throws InputError with file, line and cause.
std::unique_ptr<Workload> read_trace(const std::string& path);

}  // namespace breakeven

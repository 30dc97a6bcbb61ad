#pragma once

#include "mpi_frontend/rma/operation.hpp"

namespace breakeven {

/// Cuts an accumulate into runs of at most `most_elements` that are consecutive at the target.
std::vector<Access> pieces_of(const Access& access, std::int64_t most_elements);

/// Issues a call of the accumulate family.
Task<> issue_atomic(const Win& win, Access& access);

}  // namespace breakeven

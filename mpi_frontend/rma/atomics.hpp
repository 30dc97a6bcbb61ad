#pragma once

#include "mpi_frontend/rma/operation.hpp"

namespace breakeven {

/// Issues a call of the accumulate family.
Task<> issue_atomic(const Win& win, Access& access);

}  // namespace breakeven

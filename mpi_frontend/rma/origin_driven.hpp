#pragma once

#include "mpi_frontend/rma/access.hpp"
#include "mpi_frontend/rma/window.hpp"

namespace breakeven {

/// Starts an accumulate that needs nothing of the target's CPU, but several round trips of the origin's. It goes on
/// whenever the origin makes progress, after the origin's earlier ones to that target. The path is lock_get_put or
/// cas_loop.
Task<> drive_from_origin(const Win& win, const Access& access, AtomicPath path);

}  // namespace breakeven

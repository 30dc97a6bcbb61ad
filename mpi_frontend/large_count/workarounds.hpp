#pragma once

#include "mpi_frontend/op/op.hpp"

namespace breakeven {

/// Runs a _c call as it is, or as the classic calls that the large_count parameters put in its place.
Task<> call_large_form(Rank& self, const Op& op);

}  // namespace breakeven

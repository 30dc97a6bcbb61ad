#pragma once

#include <vector>

#include "mpi_frontend/runtime/rank.hpp"

namespace breakeven {

/// World ranks.
const std::vector<int>& group_named(const Rank& self, Name name);

/// The op's `group`, as ranks of `comm`: either it lists them, or it names a group. Throws BrokenRule if a rank is
/// there twice, or is not in the communicator.
std::vector<int> group_in(const Rank& self, const Op& op, const Communicator& comm);

}  // namespace breakeven

#pragma once

#include <string>
#include <vector>

namespace breakeven {

class World;

/// Says who waits for whom, once nothing more can happen and some rank has not ended.
std::string describe_deadlock(const World& world);

/// "rank 3", or "ranks 1, 2, 5 and 60 more"
std::string list_ranks(const std::vector<int>& ranks);

}  // namespace breakeven

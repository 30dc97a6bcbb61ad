#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>

#include "mpi_frontend/neighborhood/neighborhood.hpp"
#include "mpi_frontend/runtime/watcher.hpp"

namespace breakeven {

/// What a program would do in place of this neighbor_reducew, if rewrite.neighbor_reducew asks for that. Otherwise
/// empty.
std::function<Task<>(const Team&)> baseline_for_reducew(Rank& self, const Neighborhood& around, Operator operation);

/// How long each block is once it is padded for neighbor_reducev. Only its receiver can tell, so a first run finds out.
class Paddings final : public Watcher {
 public:
  /// By receiver, sender, the receiver's slot, and the block's own size.
  using Table = std::map<std::array<std::int64_t, 4>, std::int64_t>;

  void on_regions(Rank& self, const Neighborhood& around) override;
  void give_to(World& world) const;

 private:
  Table table_;
};

bool needs_paddings(const Settings& settings);

}  // namespace breakeven

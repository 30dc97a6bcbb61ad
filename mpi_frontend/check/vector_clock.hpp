#pragma once

#include <boost/container/flat_map.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace breakeven {

/// For each rank, how many of its completions are known to have happened. A vector for each rank would grow as ranks
/// squared, so those that leave a collective together share one, and each keeps only what it has learnt since.
class VectorClock {
 public:
  std::int64_t at(int rank) const;
  void raise(int rank, std::int64_t tick);
  void join(const VectorClock& other);
  static VectorClock join_all(std::span<const VectorClock> clocks);

 private:
  using Ticks = std::vector<std::int64_t>;

  std::shared_ptr<const Ticks> shared_;
  boost::container::flat_map<int, std::int64_t> since_;
};

}  // namespace breakeven

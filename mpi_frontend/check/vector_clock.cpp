#include "mpi_frontend/check/vector_clock.hpp"

#include <algorithm>
#include <unordered_set>

namespace breakeven {
namespace {

void raise_all(std::vector<std::int64_t>& ticks, const std::vector<std::int64_t>& other) {
  ticks.resize(std::max(ticks.size(), other.size()));
  for (std::size_t rank = 0; rank < other.size(); ++rank) ticks[rank] = std::max(ticks[rank], other[rank]);
}

}  // namespace

std::int64_t VectorClock::at(int rank) const {
  const auto own = since_.find(rank);
  return std::max(own == since_.end() ? 0 : own->second,
                  shared_ != nullptr && rank < std::ssize(*shared_) ? (*shared_)[rank] : 0);
}

void VectorClock::raise(int rank, std::int64_t tick) {
  if (tick > at(rank)) since_[rank] = tick;
}

void VectorClock::join(const VectorClock& other) {
  if (other.shared_ != nullptr && other.shared_ != shared_) {
    Ticks both = *other.shared_;
    if (shared_ != nullptr) raise_all(both, *shared_);
    if (shared_ == nullptr || both != *shared_)
      shared_ = both == *other.shared_ ? other.shared_ : std::make_shared<const Ticks>(std::move(both));
  }
  for (const auto& [rank, tick] : other.since_) raise(rank, tick);
}

VectorClock VectorClock::join_all(std::span<const VectorClock> clocks) {
  Ticks all;
  std::unordered_set<const Ticks*> seen = {nullptr};
  for (const VectorClock& clock : clocks) {
    if (seen.insert(clock.shared_.get()).second) raise_all(all, *clock.shared_);
    for (const auto& [rank, tick] : clock.since_) {
      all.resize(std::max<std::size_t>(all.size(), rank + 1));
      all[rank] = std::max(all[rank], tick);
    }
  }
  VectorClock joined;
  if (!all.empty()) joined.shared_ = std::make_shared<const Ticks>(std::move(all));
  return joined;
}

}  // namespace breakeven

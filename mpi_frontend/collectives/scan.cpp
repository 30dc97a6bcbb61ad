#include <optional>

#include "mpi_frontend/collectives/algorithms.hpp"

namespace breakeven {

// Recursive doubling. `data` grows to cover this rank's subcube, and `before` what lies before this rank in it.
Task<Payload> scan(const Team& team, Payload data, Reduction reduction, bool inclusive) {
  std::optional<Payload> before;
  if (inclusive) before = data;
  for (int distance = 1; distance < team.size(); distance *= 2) {
    const int partner = team.me() ^ distance;
    if (partner >= team.size()) continue;
    const Payload other = co_await team.exchange(partner, data, partner);
    co_await team.combine(data, other, reduction, partner < team.me() ? Side::before : Side::after);
    if (partner > team.me()) continue;
    if (before) {
      co_await team.combine(*before, other, reduction, Side::before);
    } else {
      before = other;
    }
  }
  co_return before.value_or(Payload());
}

}  // namespace breakeven

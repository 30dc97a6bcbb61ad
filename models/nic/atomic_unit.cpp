#include "models/nic/atomic_unit.hpp"

#include <algorithm>

namespace breakeven {

Time AtomicUnit::serve(Time now, int rank, Address address, Service service, std::size_t cache_entries) {
  const Entry entry{rank, address.object, address.offset};
  const bool is_cached = std::erase(cache_, entry) > 0;
  cache_.insert(cache_.begin(), entry);
  cache_.resize(std::min(cache_.size(), cache_entries));
  return idle_at_ = std::max(idle_at_, now) + (is_cached ? service.from_cache : service.from_memory);
}

}  // namespace breakeven

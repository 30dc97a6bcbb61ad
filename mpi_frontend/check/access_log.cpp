#include "mpi_frontend/check/access_log.hpp"

#include <algorithm>

namespace breakeven {
namespace {

using Kind = LoggedAccess::Kind;
using Lock = LoggedAccess::Lock;

bool are_concurrent(const LoggedAccess& earlier, const LoggedAccess& later, const VectorClock& clock) {
  if (earlier.completion->is_known_to(clock)) return false;
  if (earlier.window != later.window) return true;
  if (earlier.origin == later.origin) return !(earlier.kind == Kind::atomic && later.keeps_order);
  return std::min(earlier.lock, later.lock) == Lock::none || std::max(earlier.lock, later.lock) != Lock::exclusive;
}

bool cover_same_bytes(const Buffer& one, const Buffer& other) {
  return one.reach() == other.reach() && ((one.is_contiguous() && other.is_contiguous()) ||
                                          (one.type() == other.type() && one.count() == other.count()));
}

}  // namespace

AccessLog::Class::Class(const LoggedAccess& access) : kind(access.kind), operation(access.operation) {
  if (kind != Kind::atomic) return;
  element = access.region.type()->element();
  phase = phase_of(access.region);
  window = access.window;
}

void AccessLog::add(const LoggedAccess& access, const VectorClock& clock, const Race& race) {
  if (access.region.bytes() == 0) return;
  compare(access, clock, race);
  insert(by_memory_[{access.target, access.region.address().object}][Class(access)], access, clock);
}

void AccessLog::compare(const LoggedAccess& access, const VectorClock& clock, const Race& race) {
  const auto classes = by_memory_.find({access.target, access.region.address().object});
  if (classes == by_memory_.end() || access.region.bytes() == 0) return;
  const Class own(access);
  for (auto& [other, index] : classes->second) {
    const bool only_read = access.operation == Operator::no_op && other.operation == Operator::no_op;
    const bool are_local = std::max(access.kind, other.kind) <= Kind::store;
    if (!only_read && !are_local && !(own.phase && other == own)) search(index, access, clock, race);
  }
}

void AccessLog::search(Index& index, const LoggedAccess& access, const VectorClock& clock, const Race& race) const {
  const Span reach = access.region.reach();
  auto at = index.accesses.lower_bound({reach.begin - index.longest + 1, 0});
  while (at != index.accesses.end() && at->first.first < reach.end) {
    const LoggedAccess& earlier = at->second;
    if (are_concurrent(earlier, access, clock) && share_bytes(earlier.region, access.region))
      return race(earlier, access);
    at = earlier.completion->is_known_to(known_to_all_) ? index.accesses.erase(at) : std::next(at);
  }
}

void AccessLog::insert(Index& index, const LoggedAccess& access, const VectorClock& clock) const {
  const Span reach = access.region.reach();
  index.longest = std::max(index.longest, reach.size());
  // Whatever races with an origin's earlier access races with its repetition too.
  for (auto [at, end] = index.accesses.equal_range({reach.begin, access.origin}); at != end; ++at) {
    LoggedAccess& earlier = at->second;
    const bool ends_no_later = earlier.completion == access.completion || earlier.completion->is_known_to(clock);
    if (!ends_no_later || earlier.lock != access.lock || earlier.window != access.window ||
        !cover_same_bytes(earlier.region, access.region))
      continue;
    earlier = access;
    return;
  }
  index.accesses.emplace(std::pair(reach.begin, access.origin), access);
  if (index.accesses.size() < index.size_to_prune_at) return;
  std::erase_if(index.accesses, [&](const auto& entry) { return entry.second.completion->is_known_to(known_to_all_); });
  index.size_to_prune_at = 2 * index.accesses.size() + 16;
}

}  // namespace breakeven

#include "mpi_frontend/trace/otf2/windows.hpp"

#include <algorithm>
#include <utility>

#include "mpi_frontend/op/keys.hpp"
#include "mpi_frontend/trace/trace.hpp"

namespace breakeven {

using enum Record::Kind;

Op WindowRecords::op(std::string_view name) const { return Op(name).set(key::win, window_); }

void WindowRecords::emit_for(std::string_view name, std::uint32_t target) const {
  output_.emit(target == all_targets ? op(std::string(name) + "_all")
                                     : op(name).set(key::target, static_cast<int>(target)));
}

void WindowRecords::take(const Record& record, const std::string& call, List group) {
  switch (record.kind) {
    case win_destroy: close_assumed_epoch(); return output_.emit(op("win_free"));
    case win_collective:
      if (record.detail != OTF2_COLLECTIVE_OP_BARRIER) return;
      close_assumed_epoch();
      is_active_ = true;
      targets_.clear();
      output_.assume("a fence or a lock has no assertions");
      return output_.emit(op("win_fence"));
    case group_sync:
      close_assumed_epoch();
      if (call == "win_start" || call == "win_complete") is_active_ = call == "win_start";
      if (call == "win_post" || call == "win_start") return output_.emit(op(call).set(key::group, group));
      if (call == "win_complete") return output_.emit(op(call));
      if (call == "win_wait" || call == "win_test") return output_.emit(op("win_wait"));
      return output_.assume("a group synchronization outside post, start, complete and wait is left out");
    case Record::Kind::lock: return lock(record);
    case Record::Kind::unlock: return unlock(record.peer);
    case Record::Kind::sync: completed_.emplace(record.peer, false); return;
    case done_locally:
    case done_remotely:
      if (const auto found = targets_.find(record.id); found != targets_.end()) {
        completed_[found->second] |= record.kind == done_remotely;
        if (record.kind == done_remotely) targets_.erase(found);
      }
      return;
    default: return access(record);
  }
}

void WindowRecords::end_call(const std::string& call) {
  const auto completed = std::exchange(completed_, {});
  if (locked_.empty()) return;
  if (call == "win_sync" || call == "win_flush_all" || call == "win_flush_local_all") return output_.emit(op(call));
  const bool is_flush = call.starts_with("win_flush");
  if (!is_flush && !call.empty() && !call.starts_with("wait") && !call.starts_with("test")) return;
  for (const auto& [target, remotely] : completed) {
    if (locked_.contains(target) || locked_.contains(all_targets))
      emit_for(is_flush ? call : remotely ? "win_flush" : "win_flush_local", target);
  }
}

/// A lock may be written twice: as requested, and as acquired.
void WindowRecords::lock(const Record& record) {
  close_assumed_epoch();
  is_active_ = false;
  if (!locked_.insert(record.peer).second) return;
  output_.assume("a fence or a lock has no assertions");
  if (record.peer == all_targets) return output_.emit(op("win_lock_all"));
  output_.emit(op("win_lock")
                   .set(key::target, static_cast<int>(record.peer))
                   .set(key::exclusive, record.detail == OTF2_LOCK_EXCLUSIVE));
}

void WindowRecords::unlock(std::uint32_t target) {
  if (locked_.erase(target) > 0) emit_for("win_unlock", target);
  if (locked_.empty()) targets_.clear();
}

void WindowRecords::close_assumed_epoch() {
  if (std::exchange(epoch_is_assumed_, false)) unlock(all_targets);
}

void WindowRecords::access(const Record& record) {
  if (!is_active_ && locked_.empty()) {
    output_.assume("RMA calls outside any epoch are put in one of win_lock_all");
    output_.emit(op("win_lock_all").set(key::assertions, nocheck));
    locked_.insert(all_targets);
    epoch_is_assumed_ = true;
  }
  if (!is_active_) targets_[record.id] = record.peer;
  output_.assume(Trace::unknown_displacements);
  Op made =
      record.kind == atomic ? atomic_for(record) : op(record.kind == put ? "put" : "get").set(key::count, record.sent);
  output_.emit(made.set(key::target, static_cast<int>(record.peer)));
}

Op WindowRecords::atomic_for(const Record& record) const {
  output_.assume("an atomic has no type, and mostly no operator: it sums the widest integers that fit");
  const bool compares = record.detail == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
  const auto bytes = static_cast<std::int64_t>(
      compares && record.received > 0 ? record.received : std::max(record.sent, record.received));
  const Predefined type = bytes % 8 == 0 ? Predefined::int64 : bytes % 4 == 0 ? Predefined::int32 : Predefined::uint8;
  if (compares) return op("compare_and_swap").set(key::type, name_for(type));
  const bool swaps = record.detail == OTF2_RMA_ATOMIC_TYPE_SWAP || record.detail == OTF2_RMA_ATOMIC_TYPE_TEST_AND_SET;
  return op(record.received > 0 ? "get_accumulate" : "accumulate")
      .set(key::type, name_for(type))
      .set(key::count, bytes / size_of(type))
      .set(key::reduce, swaps ? Operator::replace : Operator::sum);
}

}  // namespace breakeven

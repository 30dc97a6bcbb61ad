#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "mpi_frontend/op/op.hpp"
#include "mpi_frontend/trace/otf2/archive.hpp"

namespace breakeven {

/// Turns one rank's records about one window into ops.
class WindowRecords {
 public:
  struct Output {
    std::function<void(Op)> emit;
    std::function<void(std::string_view)> assume;
  };

  WindowRecords(Name window, Output output) : window_(window), output_(std::move(output)) {}

  /// `call` is the MPI function around the record, as an op's name. `group` is that of a group_sync, in the window's
  /// ranks.
  void take(const Record& record, const std::string& call, List group);
  /// The call around the last records has returned.
  void end_call(const std::string& call);

 private:
  static constexpr std::uint32_t all_targets = OTF2_UNDEFINED_UINT32;

  Op op(std::string_view name) const;
  void emit_for(std::string_view name, std::uint32_t target) const;
  void lock(const Record& record);
  void unlock(std::uint32_t target);
  void close_assumed_epoch();
  void access(const Record& record);
  Op atomic_for(const Record& record) const;

  Name window_;
  Output output_;
  std::set<std::uint32_t> locked_;
  bool epoch_is_assumed_ = false;
  bool is_active_ = false;                                    // After a fence or a start.
  std::unordered_map<std::uint64_t, std::uint32_t> targets_;  // Of operations that are not complete, by their ids.
  std::map<std::uint32_t, bool> completed_;  // The targets of those that this call completes, and whether remotely.
};

}  // namespace breakeven

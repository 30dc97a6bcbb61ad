#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include <utility>

#include "mpi_frontend/check/vector_clock.hpp"
#include "mpi_frontend/datatype/buffer.hpp"
#include "mpi_frontend/op/op.hpp"

namespace breakeven {

/// The moment from which MPI guarantees that an access is complete, on the clock of the rank that first knows.
struct Completion {
  bool is_known_to(const VectorClock& clock) const { return tick > 0 && clock.at(rank) >= tick; }

  int rank = 0;
  std::int64_t tick = 0;  ///< 0 until then.
};

struct LoggedAccess {
  enum class Kind : std::uint8_t { load, store, get, put, atomic };
  enum class Lock : std::uint8_t { none, shared, exclusive };

  Kind kind;
  Operator operation;  ///< no_op if it only reads.
  int origin;
  int target;
  int window;  ///< Its communicator's context, or -1 for memory that no window exposes.
  Lock lock;
  bool keeps_order;
  Buffer region;
  Site site;
  std::shared_ptr<Completion> completion;
};

/// The accesses that some rank may still race with.
class AccessLog {
 public:
  using Race = std::function<void(const LoggedAccess& earlier, const LoggedAccess& later)>;

  /// Tells of concurrent accesses to the same bytes, unless both only read, or are atomics with one operator on the
  /// same elements of one window. `clock` is the origin's.
  void add(const LoggedAccess& access, const VectorClock& clock, const Race& race);
  /// The same for one that no later access can race with.
  void compare(const LoggedAccess& access, const VectorClock& clock, const Race& race);
  /// No rank can do anything more without knowing this much.
  void all_know(VectorClock clock) { known_to_all_ = std::move(clock); }

 private:
  /// Atomics of one class may meet, if it has a phase.
  struct Class {
    explicit Class(const LoggedAccess& access);
    auto operator<=>(const Class&) const = default;  // NOLINT(modernize-use-nullptr)

    LoggedAccess::Kind kind;
    Operator operation;
    std::optional<Predefined> element;
    std::optional<std::int64_t> phase;
    int window = 0;
  };

  /// Accesses of one class, by first byte and origin.
  struct Index {
    std::multimap<std::pair<std::int64_t, int>, LoggedAccess> accesses;
    std::int64_t longest = 0;
    std::size_t size_to_prune_at = 16;
  };

  void search(Index& index, const LoggedAccess& access, const VectorClock& clock, const Race& race) const;
  void insert(Index& index, const LoggedAccess& access, const VectorClock& clock) const;

  std::map<std::pair<int, std::uint32_t>, std::map<Class, Index>> by_memory_;
  VectorClock known_to_all_;
};

}  // namespace breakeven

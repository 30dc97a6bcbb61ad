#pragma once

#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/time.hpp"

namespace breakeven {

/// One event of a location, with the fields that its kind has.
struct Record {
  enum class Kind : std::uint8_t {
    enter,
    leave,
    send,
    isend,
    receive,
    receive_started,
    receive_completed,
    completed,
    cancelled,
    collective,
    collective_started,
    collective_completed,
    // Those about a window.
    win_create,
    win_destroy,
    win_collective,
    group_sync,
    lock,
    unlock,
    sync,
    put,
    get,
    atomic,
    done_locally,
    done_remotely,
  };

  Kind kind;
  std::uint32_t object = 0;  ///< A region, a communicator or a window.
  std::uint32_t peer = 0;    ///< Or a root, or a group.
  std::uint32_t detail = 0;  ///< A tag, or the kind of collective, lock or atomic.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t id = 0;  ///< Of a request or an RMA operation.
  Time time;
  std::int64_t position = 0;
};

/// An OTF2 archive, as far as it is about MPI. All of this throws InputError.
class Archive {
 public:
  struct Group {
    bool is_self = false;
    std::vector<std::int64_t> ranks;  ///< In the world.
  };

  explicit Archive(std::string anchor);

  /// Reads rank after rank, so that only one file is open at a time.
  void read_events(const std::function<void(int rank, const Record&)>& visit) const;

  std::vector<std::uint64_t> locations;  ///< By rank.
  std::unordered_map<std::uint32_t, std::string> regions;
  std::map<std::uint32_t, Group> groups;
  std::map<std::uint32_t, std::uint32_t> group_of_comm;  ///< Intercommunicators are not here.
  std::map<std::uint32_t, std::uint32_t> comm_of_window;
  std::int64_t other_threads = 0;
  std::uint64_t ticks_per_second = 0;
  std::uint64_t first_tick = 0;

 private:
  std::string anchor_;
};

}  // namespace breakeven

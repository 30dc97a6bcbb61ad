#pragma once

#include <cstdint>
#include <map>

#include "models/network/message.hpp"
#include "sim/int_map.hpp"

namespace breakeven {

/// Restores order where routing loses it. Messages are numbered by pair of ranks and by stream, and the receiving NIC
/// holds back one that keeps its order until all before it have arrived. Only pairs with messages in flight have state.
class Resequencer {
 public:
  void number(Message& message);
  /// Whether some message of the same pair and stream has yet to arrive.
  bool expects_others(const Message& message) const { return sequences_.find(key_of(message)) != nullptr; }
  /// Delivers the message, unless it must wait, and then those that waited for it.
  void arrive(const Ref<Message>& message);

 private:
  struct Sequence {
    std::int64_t sent = 0;
    std::int64_t arrived = 0;                    // Without a gap.
    std::map<std::int64_t, Ref<Message>> early;  // Null if it did not have to wait.
  };

  static std::int64_t key_of(const Message& message);

  IntMap<Sequence> sequences_;
};

}  // namespace breakeven

#pragma once

#include <cstdint>

#include "models/cpu/cpu.hpp"
#include "sim/time.hpp"

namespace breakeven {

/// Bytes on their way from one rank to another. What they mean is up to the subclass, which may also queue itself as a
/// job for the receiver's core.
class Message : public Job {
 public:
  Message(int from, int to, std::int64_t size) : source(from), destination(to), bytes(size) {}

  /// The last byte leaves the sender at `time`, which may be a little ahead. This must not send anything itself.
  virtual void on_leaving(Time /*time*/) {}
  /// The last byte has reached the receiver's NIC.
  virtual void on_arrival() = 0;

  /// Sends the same object back, as its own reply.
  void turn_round(std::int64_t reply_size) {
    std::swap(source, destination);
    bytes = reply_size;
  }

  int source;
  int destination;
  std::int64_t bytes;

 private:
  friend class PacketNetwork;
  std::int64_t bytes_to_arrive_ = 0;
};

}  // namespace breakeven

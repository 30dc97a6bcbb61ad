#pragma once

#include <span>

#include "sim/engine.hpp"

namespace breakeven {

/// SimGrid's flow model: the flows that cross a link share it, max-min fair. Its links have no latency, since SimGrid
/// would weight each flow by the inverse of its route's. Only one of these may exist at a time.
class Flows {
 public:
  explicit Flows(Engine& engine);

  /// Returns the link's number. One that is not `shared` gives each flow its whole bandwidth.
  int add_link(Rate bandwidth, bool shared);
  /// `done` fires when the last byte has passed.
  void start(std::span<const int> route, std::int64_t bytes, Event& done);

 private:
  Engine& engine_;

  int links_ = 0;
};

}  // namespace breakeven

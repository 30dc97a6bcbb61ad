#pragma once

namespace breakeven {

struct Access;
class Buffer;
class Letter;
struct Neighborhood;
class Op;
class Rank;
class Receive;
class Request;
struct Win;

/// Follows a run at the level of MPI, and changes nothing in it. Usually there is none.
class Watcher {
 public:
  virtual ~Watcher() = default;

  virtual void before(Rank& /*self*/, const Op& /*op*/) {}
  /// Not called if the op fails.
  virtual void after(Rank& /*self*/, const Op& /*op*/) {}

  /// A request gets a name, or a persistent one is started.
  virtual void on_started(Request& /*request*/) {}
  /// The program learns that a request is complete. This may be told twice, and of blocking calls' requests too.
  virtual void on_taken(Request& /*request*/) {}
  virtual void on_freed(Request& /*request*/) {}

  // Point-to-point only. `sending` is null if the send needs no answer.
  virtual void on_sent(const Letter& /*letter*/) {}
  virtual void on_posted(Receive& /*receive*/) {}
  virtual void on_probed(Rank& /*self*/, const Letter& /*letter*/) {}
  virtual void on_matched(const Letter& /*letter*/, Request* /*sending*/, Receive& /*receive*/) {}

  virtual void on_access(const Win& /*win*/, const Access& /*access*/) {}
  /// The program loads or stores.
  virtual void on_touch(Rank& /*self*/, const Buffer& /*buffer*/, bool /*writes*/) {}
  /// A neighbor_reducew has read its arguments.
  virtual void on_regions(Rank& /*self*/, const Neighborhood& /*around*/) {}
};

}  // namespace breakeven

#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace breakeven {

/// All that the simulator asks of SimGrid. It lies in a module that is loaded on first use: Debian's SimGrid brings
/// ns-3 and 30 other libraries, which take 20 ms to load, and exports MPI functions that no C program may find.
class SimGrid {
 public:
  /// A resource model. SimGrid's loop asks it for its next event, advances the clock and calls back.
  class Model {
   public:
    /// In seconds. It is negative if there is none.
    virtual double until_next_event(double now) = 0;
    virtual void advance(double step) = 0;

   protected:
    ~Model() = default;
  };

  /// SimGrid has one engine in a process. It starts when it is first used, so a process may fork after this.
  static SimGrid& load();

  /// Until the model has no event and no flow is left.
  virtual void run(Model& model) = 0;
  /// Links are numbered in turn. SimGrid never drops one, so a later run sets those of the last anew.
  virtual void set_link(std::size_t number, double bandwidth, bool shared) = 0;
  virtual void start_flow(std::span<const int> route, std::int64_t bytes, std::function<void()> done) = 0;

 protected:
  ~SimGrid() = default;
};

/// The module's one symbol.
extern "C" [[gnu::visibility("default")]] SimGrid* breakeven_simgrid();

}  // namespace breakeven

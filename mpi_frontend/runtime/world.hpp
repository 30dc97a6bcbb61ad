#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/machine.hpp"
#include "models/memory/memory.hpp"
#include "mpi_frontend/broken_rule.hpp"
#include "mpi_frontend/datatype/packing.hpp"
#include "mpi_frontend/op/workload.hpp"
#include "mpi_frontend/runtime/result.hpp"
#include "mpi_frontend/runtime/watcher.hpp"
#include "sim/engine.hpp"
#include "sim/errors.hpp"

namespace breakeven {

class Communicator;
struct Reduction;

/// A broken rule, with the call that broke it.
struct Fault : ProgramError {
  Fault(const std::string& message, int its_rank, const Site& call, BrokenRule its_rule)
      : ProgramError(message), rank(its_rank), site(call), rule(std::move(its_rule)) {}

  int rank;
  Site site;
  BrokenRule rule;
};

/// One run: the machine, the ranks, and what they all share.
class World {
 public:
  World(const Settings& given, Workload& source);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  /// Throws ProgramError if the program breaks a rule or deadlocks.
  Result run();

  Rank& rank(int id) const { return *ranks_[id]; }
  const Ref<Communicator>& everyone() const { return everyone_; }
  int new_context() { return contexts_++; }
  bool on_one_node(int one, int other) const {
    return machine.placement.node_of(one) == machine.placement.node_of(other);
  }

  /// A part of the library's settings, read once: a class that is constructed from this world.
  template <class Config>
  const Config& config() {
    static const std::size_t slot = config_slots_++;
    if (slot >= configs_.size()) configs_.resize(slot + 1);
    if (configs_[slot] == nullptr) {
      auto made = std::make_shared<Config>(*this);
      configs_[slot] = std::move(made);
    }
    return *static_cast<const Config*>(configs_[slot].get());
  }

  /// A parameter's value, read once.
  template <auto& parameter>
  auto setting() {
    struct Read {
      explicit Read(const World& world) : value(parameter(world.settings)) {}
      decltype(parameter(std::declval<Settings>())) value;
    };
    return config<Read>().value;
  }

  /// The source's NIC takes the message now, from and to whatever memory it names.
  void send(Ref<Message> message, std::int64_t nic_blocks = 0);

  template <class... Parameters, class... Arguments>
  void tell(void (Watcher::*news)(Parameters...), Arguments&&... arguments) const {
    for (Watcher* watcher : watchers) (watcher->*news)(arguments...);
  }

  void count_payload(int from, int to, std::int64_t bytes);
  /// Registers a communicator, so that collective calls that some ranks never make are found.
  void watch(const Ref<Communicator>& communicator);

  /// Adds a remark to the result, once.
  void note(const std::string& remark);

  /// The name in quotes.
  std::string show(Name name) const;
  /// "trace.jsonl:12: rank 3, put"
  std::string where(int rank, const Site& site) const;
  /// Throws the rule as the error that the user sees.
  [[noreturn]] void blame(int rank, const Site& site, const BrokenRule& rule) const;
  /// The same, unless the rule is tolerated.
  void fault(int rank, const Site& site, const BrokenRule& rule) const;
  /// For a broken rule that libraries let pass. The call runs as it is written, and the result notes it.
  void object(const Rank& self, const BrokenRule& rule);
  /// The rank goes on with its next op, and the call that it is stuck in stays behind. Only `unstick` may call this.
  void abandon_call(Rank& self);

  const Settings& settings;
  Workload& workload;
  Engine engine;
  Machine machine;
  PackingCosts packing;
  const int aint_bits;
  std::unique_ptr<Memory> memory;
  Result result;
  std::unique_ptr<CriticalPath> critical_path;  ///< Null unless it is asked for.
  std::vector<std::function<void()>> at_end;    ///< For parts of the library that add to the result.
  std::vector<Watcher*> watchers;
  /// If set, it runs a program's own operator: `second` becomes `first` combined with it.
  std::function<void(int rank, const Reduction& reduction, const Payload& first, Payload& second)> apply_user_operator;
  std::int64_t pause_timers = 0;  ///< Among the engine's pending events.
                                  /// If set, it is asked whether the run goes on after a broken rule.
  std::function<bool(int rank, const Site& site, const BrokenRule& rule)> tolerates;
  /// If set, it takes the place of the note of object().
  std::function<void(const Rank& self, const BrokenRule& rule)> on_objection;
  /// If set, it is called when no rank can go on, and returns whether it has changed that.
  std::function<bool()> unstick;

 private:
  struct CallTotal {
    std::int64_t count = 0;
    __int128_t picoseconds = 0;
  };

  Task<> run_rank(Rank& self);
  CallTotal& total_of(const Site& site) { return calls_[2 * site.spec->index() + (site.large ? 1 : 0)]; }
  void end_rank(Rank& self);
  bool all_have_ended() const;
  void check_ending();
  void sum_up();

  static inline std::size_t config_slots_ = 0;
  std::vector<std::shared_ptr<const void>> configs_;
  std::vector<CallTotal> calls_;
  int contexts_ = 0;
  std::vector<Ref<Communicator>> communicators_;
  Ref<Communicator> everyone_;
  std::vector<std::unique_ptr<Rank>> ranks_;
};

}  // namespace breakeven

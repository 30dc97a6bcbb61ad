#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mpi_frontend/broken_rule.hpp"
#include "mpi_frontend/op/op.hpp"

namespace breakeven {

class World;

constexpr int most_ranks = 1 << 22;

/// What a call gave back, for a source of ops that reacts to it.
struct Outcome {
  bool flag = true;
  int index = undefined;
  int source = proc_null;
  int tag = any;
  std::int64_t bytes = 0;
  std::int64_t value = 0;  ///< From load.
  bool cancelled = false;
  ErrorClass error = ErrorClass::none;  ///< A fault that the run went on after.
};

/// One rank's ops.
class OpStream {
 public:
  virtual ~OpStream() = default;
  /// Null at the end. The op stays valid until the next call.
  virtual const Op* next(const Outcome& previous) = 0;
};

/// Where ops come from: a trace or a pattern.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual int ranks() const = 0;
  virtual std::unique_ptr<OpStream> open(int rank) = 0;
  /// "trace.jsonl:12", or the pattern's name.
  virtual std::string place_of(const Site& site) const = 0;
  /// Called once for each run, before it starts.
  virtual void join(World& /*world*/) {}
  /// Whether its recording ended early, so that ranks may wait for calls that are not in it.
  virtual bool is_cut() const { return false; }

  Names names;
};

}  // namespace breakeven

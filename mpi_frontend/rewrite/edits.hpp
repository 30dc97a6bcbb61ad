#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "mpi_frontend/op/op.hpp"
#include "mpi_frontend/runtime/watcher.hpp"

namespace breakeven {

/// For each rank, the ops that are to change, by their places in its stream.
struct Edit {
  enum class Kind { drop, become_allflushall, add_hints };

  Kind kind;
  std::vector<std::int64_t> names;  ///< The windows, or the hints' keys and values.
};
using Edits = std::vector<std::map<std::int64_t, Edit>>;

/// Watches a trace run as it is, and finds what one rewrite can change.
class Survey {
 public:
  virtual ~Survey() = default;
  virtual Watcher& watcher() = 0;
  /// Returns the number of calls that it replaces or changes.
  virtual std::int64_t add_to(Edits& edits) = 0;
};

class Names;

struct HintsWanted {
  bool accumulate_ops = false;
  bool op_list = false;
  bool type_list = false;
};

std::unique_ptr<Survey> survey_flushes(int ranks);
std::unique_ptr<Survey> survey_hints(int ranks, Names& names, HintsWanted wanted);

}  // namespace breakeven

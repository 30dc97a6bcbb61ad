#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "mpi_frontend/op/op.hpp"
#include "mpi_frontend/trace/otf2/archive.hpp"

namespace breakeven {

/// Works out a collective's arguments. OTF2 has only the bytes that each rank sent and received in all, as Score-P
/// counts them, so all ranks' records are seen before any becomes an op.
class CollectiveSizes {
 public:
  /// `call` is its number on its communicator.
  void learn(const Record& record, std::int64_t call, int member, int size);

  struct Guess {
    Op op;
    std::string_view assumed;
  };
  /// The op lacks its communicator and its request. Nothing if this is no collective of MPI's.
  std::optional<Guess> op_for(const Record& record, std::int64_t call, int member, int size) const;

 private:
  struct Totals {
    std::int64_t most_sent = 0;
    std::int64_t most_received = 0;
    std::vector<std::int64_t> sent;  // By member, for the v forms.
    std::vector<std::int64_t> received;
  };

  std::map<std::uint32_t, std::vector<Totals>> by_comm_;
};

}  // namespace breakeven

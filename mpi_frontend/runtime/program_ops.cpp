// What a program does outside MPI.

#include <algorithm>

#include "mpi_frontend/runtime/rank.hpp"

namespace breakeven {
namespace {

Task<> compute(Rank& self, const Op& op) { return self.cpu.compute(op[key::time]); }

Task<> mark(Rank& self, const Op& op) {
  Mark& clocks = self.world.result.marks[self.world.workload.names.text_of(op[key::name])];
  clocks = {std::min(clocks.first, self.now()), self.now()};
  return {};
}

constexpr auto role = OpSpec::Role::program;

const OpSpec compute_op{"compute", role, "Works outside MPI.", {&key::time}, {}, compute};
const OpSpec mark_op{"mark", role, "Notes this rank's clock.", {&key::name}, {}, mark};

}  // namespace
}  // namespace breakeven

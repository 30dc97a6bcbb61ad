#include "mpi_frontend/rma/atomics.hpp"

namespace breakeven {

Task<> issue_atomic(const Win& win, Access& access) {
  ++win.self.world.result.software_atomics;
  return Operation::issue(win, make_ref<Operation>(win, std::move(access), Operation::Agent::cpu));
}

}  // namespace breakeven

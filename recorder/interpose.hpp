#pragma once

#include <dlfcn.h>

#include <functional>

namespace breakeven::recorder {

/// The MPI library's own function.
template <class Function>
Function* next_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Records a call that is not simulated, and makes it.
int record_unmodelled(const char* function, const std::function<int()>& call);

}  // namespace breakeven::recorder

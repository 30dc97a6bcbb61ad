// The MPI functions that are ops.

#include <functional>

#include "native/call.hpp"

using breakeven::native::Call;
using breakeven::native::Function;
using breakeven::native::Process;

namespace {

using Describe = std::function<void(Call&)>;

int make_call(const Function& function, const void* caller, const Describe& describe) {
  int subject = breakeven::native::no_subject;
  return breakeven::native::guarded(subject, function.name, caller, [&](Process& self) {
    Call call(self, function, caller, subject);
    describe(call);
    call.finish();
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BE_CALL(function, parameters, arguments, ...)                                    \
  int function parameters {                                                              \
    static const Function known(#function);                                              \
    const auto describe = [&](Call& c) { __VA_ARGS__; };                                 \
    return make_call(known, __builtin_return_address(0), Describe(std::cref(describe))); \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include "recorder/calls/all.inc"
#include "recorder/calls/proposals.inc"
#include "recorder/calls/simulated.inc"

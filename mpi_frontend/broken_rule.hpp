#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include "mpi_frontend/datatype/quantities.hpp"

/// Count, Bytes and Aint print as numbers.
template <class Kind>
struct fmt::formatter<breakeven::Quantity<Kind>> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(std::int64_t number, format_context& context) const {
    return fmt::format_to(context.out(), "{}", number);
  }
};

namespace breakeven {

/// A call breaks a rule of MPI. Whoever runs the call adds rank and line, and makes it a ProgramError.
class BrokenRule : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit BrokenRule(fmt::format_string<Arguments...> rule, Arguments&&... arguments)
      : std::runtime_error(fmt::format(rule, std::forward<Arguments>(arguments)...)) {}
};

/// A call's arguments make no sense, whatever the other calls do. It becomes an InputError in the same way.
class BadArgument : public BrokenRule {
 public:
  using BrokenRule::BrokenRule;
};

}  // namespace breakeven

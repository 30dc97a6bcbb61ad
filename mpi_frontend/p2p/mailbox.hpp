#pragma once

#include <compare>
#include <cstdint>
#include <memory>

#include "sim/pool.hpp"

namespace breakeven {

class Letter;
class Receive;

/// What a message is matched by. A receive's source and tag may be `any`.
struct Envelope {
  int context = 0;  ///< Twice the communicator's, plus one for its collectives.
  int source = 0;
  std::int64_t tag = 0;

  bool takes_wildcards() const { return context % 2 == 0; }
  auto operator<=>(const Envelope&) const = default;
};

/// A rank's posted receives and unexpected messages. Both are indexed by envelope, so matching takes logarithmic time
/// however many there are, and keeps MPI's order: the earliest that fits.
class Mailbox {
 public:
  Mailbox();
  ~Mailbox();

  /// The receive that takes this message, or null; then the message is kept.
  Ref<Receive> deliver(const Ref<Letter>& letter);
  /// The message that this receive takes, or null; then the receive is kept.
  Ref<Letter> post(const Ref<Receive>& receive);
  const Letter* peek(const Envelope& pattern) const;
  /// Returns whether it was still posted.
  bool withdraw(const Receive& receive);

  /// An unexpected message of a collective call, if there is one.
  const Letter* stray() const;
  std::int64_t posted() const;
  std::int64_t unexpected() const;

 private:
  struct Indexes;

  Ref<Receive> first_posted_;         // Earlier than any that is indexed. Mostly it is the only one.
  std::unique_ptr<Indexes> indexes_;  // Null until they are needed.
};

}  // namespace breakeven

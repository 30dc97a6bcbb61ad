#include "mpi_frontend/p2p/mailbox.hpp"

#include "mpi_frontend/p2p/messaging.hpp"

namespace breakeven {
namespace {

/// Calls `visit` with each pattern that takes a message with this envelope.
template <class Visit>
void for_each_pattern(const Envelope& envelope, Visit visit) {
  visit(envelope);
  if (!envelope.takes_wildcards()) return;
  visit(Envelope{envelope.context, any, envelope.tag});
  visit(Envelope{envelope.context, envelope.source, any});
  visit(Envelope{envelope.context, any, any});
}

template <class Index>
auto earliest(Index& index, const Envelope& pattern) {
  const auto found = index.lower_bound(std::pair(pattern, std::uint64_t{0}));
  return found != index.end() && found->first.first == pattern ? found : index.end();
}

}  // namespace

Mailbox::Mailbox() = default;
Mailbox::~Mailbox() = default;

Ref<Receive> Mailbox::deliver(const Ref<Letter>& letter) {
  auto best = posted_.end();
  for_each_pattern(letter->envelope, [&](const Envelope& pattern) {
    const auto found = earliest(posted_, pattern);
    if (found != posted_.end() && (best == posted_.end() || found->first.second < best->first.second)) best = found;
  });
  if (best != posted_.end()) return std::move(posted_.extract(best).mapped());
  for_each_pattern(letter->envelope,
                   [&](const Envelope& pattern) { unexpected_.emplace(Position(pattern, arrivals_), letter); });
  ++arrivals_;
  ++unexpected_count_;
  return nullptr;
}

Ref<Letter> Mailbox::post(const Ref<Receive>& receive) {
  const auto found = earliest(unexpected_, receive->pattern);
  if (found == unexpected_.end()) {
    posted_.emplace(Position(receive->pattern, arrivals_++), receive);
    return nullptr;
  }
  Ref<Letter> letter = found->second;
  const std::uint64_t arrival = found->first.second;
  for_each_pattern(letter->envelope, [&](const Envelope& pattern) { unexpected_.erase(Position(pattern, arrival)); });
  --unexpected_count_;
  return letter;
}

bool Mailbox::withdraw(const Receive& receive) {
  for (auto at = earliest(posted_, receive.pattern); at != posted_.end() && at->first.first == receive.pattern; ++at) {
    if (at->second != &receive) continue;
    posted_.erase(at);
    return true;
  }
  return false;
}

const Letter* Mailbox::stray() const {
  for (const auto& [position, letter] : unexpected_) {
    if (!position.first.takes_wildcards()) return letter.get();
  }
  return nullptr;
}

const Letter* Mailbox::peek(const Envelope& pattern) const {
  const auto found = earliest(unexpected_, pattern);
  return found == unexpected_.end() ? nullptr : found->second.get();
}

}  // namespace breakeven

#include "models/network/resequencer.hpp"

#include <vector>

namespace breakeven {

std::int64_t Resequencer::key_of(const Message& message) {
  return (std::int64_t{message.source} << 32) + std::int64_t{message.destination} * 4 +
         static_cast<int>(message.stream);
}

void Resequencer::number(Message& message) {
  message.number_ = static_cast<std::uint32_t>(sequences_[key_of(message)].sent++);
}

void Resequencer::arrive(const Ref<Message>& message) {
  const std::int64_t key = key_of(*message);
  Sequence& sequence = sequences_[key];
  // Delivering may send more, so the state is settled first.
  std::vector<Ref<Message>> due;
  if (!message->keeps_order) due.push_back(message);
  sequence.early.emplace(sequence.arrived + (message->number_ - static_cast<std::uint32_t>(sequence.arrived)),
                         message->keeps_order ? message : nullptr);
  for (auto next = sequence.early.begin(); next != sequence.early.end() && next->first == sequence.arrived;
       ++sequence.arrived) {
    if (next->second != nullptr) due.push_back(next->second);
    next = sequence.early.erase(next);
  }
  if (sequence.arrived == sequence.sent) sequences_.erase(key);
  for (const Ref<Message>& each : due) each->on_arrival();
}

}  // namespace breakeven

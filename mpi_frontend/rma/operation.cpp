#include "mpi_frontend/rma/operation.hpp"

#include <algorithm>

#include "mpi_frontend/rma/completion.hpp"
#include "mpi_frontend/rma/locks.hpp"

namespace breakeven {
namespace {

bool same_bytes(const Payload& one, const Payload& other) {
  std::vector<std::byte> left(one.size());
  std::vector<std::byte> right(other.size());
  one.read(0, left);
  other.read(0, right);
  return left == right;
}

}  // namespace

Payload apply_at_target(const Rank& target, const Access& access) {
  const bool reads = access.result.address() || access.operation == Operator::cas;
  Payload old = reads ? target.read(access.at_target) : Payload(access.at_target.bytes());
  if (access.operation != Operator::cas) {
    target.combine(access.at_target, access.data, access.operation);
  } else if (same_bytes(old, access.compare)) {
    target.write(access.at_target, access.data);
  }
  return old;
}

Operation::Agent agent_for_transfer(const Win& win, const Access& access) {
  return access.at_target.is_contiguous() || win.self.world.packing.by_nic() ? Operation::Agent::nic
                                                                             : Operation::Agent::cpu;
}

Operation::Operation(const Win& win, Access access, Agent agent)
    : Message(win.self.id, win.world_rank(access.target), access.data.size() + access.compare.size()),
      window_(win.window),
      origin_(win.me),
      agent_(agent),
      acknowledged_(!access.fetches && uses_acknowledgements(win.self.world)),
      access_(std::move(access)) {}

Task<> Operation::issue(const Win& win, Ref<Operation> operation) {
  const int target = operation->access_.target;
  Outstanding& there = win.origin.targets[target];
  ++there.local;
  ++win.origin.local;
  if (operation->access_.fetches) {
    ++win.origin.fetches;
  } else {
    ++win.origin.updates_issued;
    ++win.target(target).updates_addressed;
    if (operation->acknowledged_) {
      ++there.acks;
      ++win.origin.acks;
    } else {
      there.dirty = true;
      there.needs_cpu = there.needs_cpu || operation->agent_ == Agent::cpu;
      if (!std::exchange(there.listed, true)) win.origin.dirty.push_back(target);
    }
  }
  return needs_grant(win, target) ? hold_back(win, target, std::move(operation)) : transmit(std::move(operation));
}

bool Operation::unpacks_on_cpu(const Buffer& buffer) const {
  return !buffer.is_contiguous() && !window_.world.packing.by_nic();
}

Task<> Operation::transmit(Ref<Operation> operation) {
  const Access& access = operation->access_;
  Rank& self = operation->window_.rank_of(operation->origin_);
  const PackingCosts& costs = self.world.packing;
  Time extra = access.fetches && !access.atomic ? self.nic().get_overhead : Time();
  if (operation->unpacks_on_cpu(access.at_origin)) extra += costs.pack(access.at_origin);
  // A NIC that walks datatypes needs a descriptor for each block of the finest layout that it is to serve.
  std::int64_t blocks = 0;
  if (costs.by_nic()) {
    blocks = std::max({access.at_origin.blocks(), access.result.blocks(),
                       operation->agent_ == Agent::nic ? access.at_target.blocks() : 0});
  }
  Ref<Message> message = std::move(operation);
  co_await self.send(message, extra, blocks > 1 ? blocks : 0);
}

void Operation::on_leaving(Time time) {
  if (replying_ || access_.fetches) return;
  window_.world.engine.call_at(time, Cause::serialization,
                               [operation = Ref<Operation>(this)] { operation->complete_locally(); });
}

void Operation::complete_locally() {
  OriginState& origin = window_.members[origin_].origin;
  --origin.local;
  origin.fetches -= access_.fetches ? 1 : 0;
  --origin.targets[access_.target].local;
  if (access_.request != nullptr) return access_.request->complete();
  window_.rank_of(origin_).notify();
}

void Operation::on_arrival() {
  Rank& here = window_.world.rank(destination);
  if (agent_ == Agent::cpu || (replying_ && unpacks_on_cpu(access_.result))) return here.take(*this);
  if (replying_) return take_reply();
  if (!access_.fetches) ++window_.members[access_.target].target.uncounted_puts;
  if (execute()) window_.world.machine.nics.send(this);
  here.notify();
}

Task<> Operation::run() { return replying_ ? take_reply_on_cpu() : execute_on_cpu(); }

bool Operation::execute() {
  access_.data = apply_at_target(window_.rank_of(access_.target), access_);
  if (!access_.fetches) ++window_.members[access_.target].target.updates_landed;
  if (!access_.fetches && !acknowledged_) return false;
  replying_ = true;
  turn_round(access_.fetches ? access_.data.size() : 0);
  return true;
}

Task<> Operation::execute_on_cpu() {
  Rank& target = window_.rank_of(access_.target);
  const PackingCosts& costs = target.world.packing;
  const Buffer& buffer = access_.at_target;
  Time time = access_.fetches ? costs.copy(buffer) : Time();
  if (access_.updates()) time += access_.operation == Operator::replace ? costs.copy(buffer) : costs.combine(buffer);
  co_await target.cpu.work(time);
  Ref<Message> reply = this;
  const bool replies = execute();
  target.notify();
  if (replies) co_await target.send(reply);
}

Task<> Operation::take_reply_on_cpu() {
  co_await window_.rank_of(origin_).cpu.work(window_.world.packing.pack(access_.result));
  take_reply();
}

void Operation::take_reply() {
  Rank& self = window_.rank_of(origin_);
  if (access_.fetches) {
    self.write(access_.result, access_.data);
    return complete_locally();
  }
  OriginState& origin = window_.members[origin_].origin;
  --origin.acks;
  --origin.targets[access_.target].acks;
  self.notify();
}

}  // namespace breakeven

#include "mpi_frontend/runtime/rank.hpp"

namespace breakeven {

void Rank::Sending::await_resume() {
  self.world.machine.nics.send(std::move(message), blocks);
  self.cpu.defer(self.nic().retire_overhead);
}

Task<> Rank::until_time_moves() {
  const auto moved = make_ref<Request>(*this);
  moved->complete_at(world.engine.next_change(), Cause::latency);
  co_await moved->completion();
}

Comm Rank::comm(Name name) {
  if (name == Name::world) return {world.everyone(), id};
  if (name == Name::self && comms.find(name) == nullptr) comms.set(name, {make_communicator(world, {id}), 0});
  const Comm& found = comms.at(world, "communicator", name);
  if (found.shared == nullptr) throw BrokenRule("the communicator {} is MPI_COMM_NULL on this rank", world.show(name));
  return found;
}

const TypeRef& Rank::type(Name name) const {
  if (const auto predefined = predefined_for(name)) return Datatype::of(*predefined);
  return types.at(world, "datatype", name);
}

Buffer Rank::buffer(const Op& op) const {
  return {address_of(op[key::buf], op[key::offset]), op[key::count], type(op[key::type])};
}

Buffer Rank::result_buffer(const Op& op) const {
  return {address_of(op[key::result], op[key::result_offset]),
          op[op.has(key::result_count) ? key::result_count : key::count],
          type(op[op.has(key::result_type) ? key::result_type : key::type])};
}

void Rank::name_request(const Op& op, Ref<Request> request) {
  if (op.has(key::request)) requests.set(op[key::request], {std::move(request), nullptr});
}

Task<> wait_for(Rank& self, Ref<Request> request) {
  const IfStuck stuck(self, [&] { return request->waits_for(); });
  co_await self.cpu.catch_up();
  co_await request->completion();
  self.outcome = request->outcome;
}

}  // namespace breakeven

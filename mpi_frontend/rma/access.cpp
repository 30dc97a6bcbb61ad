#include "mpi_frontend/rma/access.hpp"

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

void Access::finish(Rank& origin, const Payload& fetched) const {
  if (whole != nullptr) {
    if (fetches) whole->fetched.assign(offset_in_whole, fetched);
    if (--whole->pieces_left == 0) whole->call.finish(origin, whole->fetched);
    return;
  }
  if (fetches) origin.write(result, fetched);
  if (request != nullptr) request->complete();
}

Payload apply_at_target(const Rank& target, const Access& access) {
  const Buffer& result = access.whole == nullptr ? access.result : access.whole->call.result;
  const bool reads = result.address() || access.operation == Operator::cas;
  Payload old = reads ? target.read(access.at_target) : Payload(access.at_target.bytes());
  if (access.operation != Operator::cas) {
    target.combine(access.at_target, access.data, access.operation);
  } else if (same_bytes(old, access.compare)) {
    target.write(access.at_target, access.data);
  }
  const Access& call = access.whole == nullptr ? access : access.whole->call;
  if (call.landing != nullptr && (access.whole == nullptr || --access.whole->pieces_to_land == 0)) call.landing->land();
  return old;
}

}  // namespace breakeven

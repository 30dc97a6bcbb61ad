#include "models/network/packet_network.hpp"

#include <algorithm>

#include "sim/errors.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

const IntegerParameter sequence_bytes{
    {"nic.sequence_bytes", "0B", "The number that a message carries where routing can reorder."}, 0, 64, Unit::bytes};

}  // namespace

PacketNetwork::PacketNetwork(Engine& engine, const Settings& settings, const Placement& placement)
    : Network(engine, settings, placement),
      reorders_(topology_.reorders()),
      sequence_bytes_(sequence_bytes(settings)),
      links_(link_count()) {}

Time PacketNetwork::backlog(LinkId link) const {
  const Link& state = links_[link];
  const Time serving = std::max(state.free_at, engine_.now()) - engine_.now();
  return state.contention == nullptr ? serving : serving + state.contention->waiting;
}

PacketNetwork::Train& PacketNetwork::new_train(const Train& like) {
  if (spare_trains_.empty()) return trains_.emplace_back(like);
  Train& train = *spare_trains_.back();
  spare_trains_.pop_back();
  return train = like;
}

std::int64_t PacketNetwork::on_wire(const Train& train, std::int64_t bytes) const {
  return train.on_node ? bytes : format_.on_wire(bytes);
}

/// Fills the train from the `uncut` bytes that its message has left.
void PacketNetwork::load(Train& train, std::int64_t uncut) const {
  train.bytes = std::min(uncut, format_.train_payload(train.message->bytes));
  train.uncut = uncut - train.bytes;
  train.wire_bytes = on_wire(train, train.bytes);
  train.reports_leaving = train.uncut == 0;
  train.slowest = Time();
}

/// What the train's whole message takes on the slowest link so far.
Time PacketNetwork::serialization_of(const Train& train) const {
  if (train.wire_bytes == 0) return {};
  const double trains =
      static_cast<double>(on_wire(train, train.message->bytes)) / static_cast<double>(train.wire_bytes);
  return Time::nearest(trains * static_cast<double>(train.slowest.picoseconds()));
}

void PacketNetwork::send(Ref<Message> message, Time start) {
  if (Observer* observer = engine_.observer()) observer->set_aside(message.get());
  Train& train = new_train({});
  train.on_node = stays_on_node(*message);
  const bool stays_in_nic = placement_.nic_of(message->source) == placement_.nic_of(message->destination);
  train.numbered = reorders_ && !train.on_node && !stays_in_nic && message->stream != Message::Stream::none;
  if (train.numbered) resequencer_.number(*message);
  message->bytes_to_arrive_ = message->bytes + (train.numbered ? sequence_bytes_ : 0);
  train.network = this;
  train.message = std::move(message);
  train.flow = pair_of(*train.message);
  if (train.on_node) {
    train.leg = Leg::on_node;
  } else {
    train.route = route_of(*train.message);
    // Trains are cut at the first link, and adaptive ones must be cut before they choose their routes.
    const bool skips_injection = kinds_[nic_kind_].bandwidth.is_unlimited() && !train.route.arrived && !reorders_;
    train.leg = skips_injection ? Leg::fabric : Leg::injection;
  }
  load(train, train.message->bytes_to_arrive_);
  if (start == engine_.now()) return move_head(train);
  engine_.schedule(start, Cause::queueing, train);
}

void PacketNetwork::Train::fire() { head_arrived ? network->deliver(*this) : network->move_head(*this); }

/// Chooses the link in front of the train, and sets its leg to the one after that link.
Hop PacketNetwork::next_hop(Train& train) const {
  switch (std::exchange(train.leg, Leg::done)) {
    case Leg::on_node: return node_link(train.message->source);
    case Leg::injection:
      train.leg = train.route.arrived ? Leg::ejection : Leg::fabric;
      return injection_link(train.message->source);
    case Leg::fabric: {
      const Hop hop = topology_.advance(train.route, *this);
      if (!train.route.arrived) {
        train.leg = Leg::fabric;
      } else if (!kinds_[nic_kind_].bandwidth.is_unlimited()) {
        train.leg = Leg::ejection;
      }
      return hop;
    }
    default: return ejection_link(train.message->destination);
  }
}

void PacketNetwork::move_head(Train& train) {
  const Hop hop = next_hop(train);
  if (!kinds_[hop.kind].shared) throw Impossible("a route has a FATPIPE link, which needs network.model=flow");
  Link& link = links_[hop.link];
  const Time duration = kinds_[hop.kind].bandwidth.time_for(train.wire_bytes);
  if (link.free_at <= engine_.now() && link.contention == nullptr && train.uncut == 0) {
    transmit(link, hop.kind, {&train, duration, train.travelled, false});
  } else {
    enqueue(link, hop.kind, train, duration);
  }
}

PacketNetwork::Contention& PacketNetwork::contention_at(Link& link, int kind) {
  if (link.contention != nullptr) return *link.contention;
  if (spare_contentions_.empty()) spare_contentions_.push_back(&contentions_.emplace_back());
  Contention& contention = *spare_contentions_.back();
  spare_contentions_.pop_back();
  link.contention = &contention;
  contention.network = this;
  contention.link = &link;
  contention.kind = kind;
  contention.served.item.train = nullptr;
  if (link.free_at > engine_.now()) {
    const Time left = link.free_at - engine_.now();
    const Time start = contention.queue.reserve(engine_.now(), link.train->flow, left);
    contention.served = contention.queue.entry(start + left, {link.train, left, link.travelled, false});
    engine_.schedule(link.free_at, Cause::queueing, contention);
  }
  return contention;
}

void PacketNetwork::enqueue(Link& link, int kind, Train& train, Time duration) {
  const bool was_idle = link.contention == nullptr && link.free_at <= engine_.now();
  Contention& contention = contention_at(link, kind);
  // The whole message takes its place in its flow's order, though its later trains are cut only as they are needed.
  const Time behind = train.uncut == 0 ? Time() : kinds_[kind].bandwidth.time_for(on_wire(train, train.uncut));
  const Time start = contention.queue.reserve(engine_.now(), train.flow, duration + behind);
  train.last_tag = start + duration + behind;
  contention.queue.push(contention.queue.entry(start + duration, {&train, duration, train.travelled, false}));
  contention.waiting += duration;
  if (was_idle) return serve_next(contention);
  interrupt_if_due(contention);
}

/// A train with an earlier tag than the one being served gets the link at the next packet boundary.
void PacketNetwork::interrupt_if_due(Contention& contention) {
  Link& link = *contention.link;
  Queue::Entry& served = contention.served;
  if (served.item.train == nullptr || contention.queue.first().tag >= served.tag) return;
  const Time packet = kinds_[contention.kind].bandwidth.time_for(format_.full_packet());
  const Time left = link.free_at - engine_.now();
  if (packet.is_zero() || left <= packet) return;
  served.item.duration = left.picoseconds() / packet.picoseconds() * packet;
  served.item.interrupted = true;
  ++served.item.train->holds;
  link.free_at -= served.item.duration;
  contention.waiting += served.item.duration;
  contention.queue.push(served);
  served.item.train = nullptr;
  engine_.schedule(link.free_at, Cause::queueing, contention);
}

void PacketNetwork::Contention::fire() {
  // An interruption leaves an event behind for the time that it cancelled.
  if (link != nullptr && link->free_at <= network->engine_.now()) network->serve_next(*this);
}

void PacketNetwork::serve_next(Contention& contention) {
  Link& link = *contention.link;
  do {
    if (contention.queue.empty()) {
      link.contention = nullptr;
      contention.link = nullptr;
      contention.queue.reset();
      return spare_contentions_.push_back(&contention);
    }
    contention.served = contention.queue.pop();
    const Claim claim = contention.served.item;
    contention.waiting -= claim.duration;
    if (claim.train->uncut > 0) cut_next_train(contention);
    transmit(link, contention.kind, claim);
  } while (link.free_at == engine_.now());
  engine_.schedule(link.free_at, Cause::serialization, contention);
}

void PacketNetwork::cut_next_train(Contention& contention) {
  const Queue::Entry& ahead = contention.served;
  Train& train = new_train(*ahead.item.train);
  load(train, std::exchange(ahead.item.train->uncut, 0));
  const Time duration = kinds_[contention.kind].bandwidth.time_for(train.wire_bytes);
  const Time tag = train.uncut == 0 ? train.last_tag : std::min(ahead.tag + duration, train.last_tag);
  contention.queue.push({tag, ahead.arrival, {&train, duration, train.travelled, false}});
  contention.waiting += duration;
}

void PacketNetwork::transmit(Link& link, int kind, const Claim& claim) {
  Train& train = *claim.train;
  link.free_at = engine_.now() + claim.duration;
  if (!claim.interrupted) link.busy += claim.duration;
  link.travelled = claim.travelled;
  link.train = &train;
  train.tail = std::max(train.tail, link.free_at - claim.travelled);
  if (claim.interrupted) {
    --train.holds;
    if (train.head_arrived) schedule_delivery(train);
    return;
  }
  train.slowest = std::max(train.slowest, claim.duration);
  if (train.reports_leaving && (kind != nic_kind_ || train.leg == Leg::done)) {
    train.reports_leaving = false;
    if (Observer* observer = engine_.observer()) {
      const Time ahead = train.tail + train.travelled - engine_.now();
      observer->take_up(train.message.get(), Cause::queueing,
                        {train.travelled, std::max(serialization_of(train), ahead) - ahead});
    }
    train.message->on_leaving(train.tail + train.travelled);
  }
  const Time latency = kinds_[kind].latency;
  train.travelled += latency;
  if (train.leg == Leg::done) {
    if (!train.on_node) train.travelled += nic_latency_;
    train.head_arrived = true;
    schedule_delivery(train);
  } else if (latency.is_zero()) {
    move_head(train);
  } else {
    engine_.schedule(engine_.now() + latency, Cause::latency, train);
  }
}

void PacketNetwork::schedule_delivery(Train& train) {
  ++train.holds;
  engine_.schedule(train.tail + train.travelled, Cause::serialization, train);
}

void PacketNetwork::deliver(Train& train) {
  if (--train.holds > 0) return;
  train.message->bytes_to_arrive_ -= train.bytes;
  if (Observer* observer = engine_.observer(); observer != nullptr && train.message->bytes_to_arrive_ == 0) {
    observer->take_up(train.message.get(), Cause::queueing, {train.travelled, serialization_of(train)});
    observer->forget(train.message.get());
  }
  const Ref<Message> message = std::move(train.message);
  spare_trains_.push_back(&train);
  if (message->bytes_to_arrive_ > 0) return;
  engine_.left_core_at = message->handed_over;
  train.numbered ? resequencer_.arrive(message) : message->on_arrival();
}

}  // namespace breakeven

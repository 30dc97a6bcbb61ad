#include "mpi_frontend/p2p/messaging.hpp"

#include "mpi_frontend/memory/addressing.hpp"
#include "mpi_frontend/runtime/rank.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

const IntegerParameter eager_limit{
    {"mpi.eager_limit", "64KiB", "The longest message that is sent without waiting for its receive."},
    0,
    INT64_MAX,
    Unit::bytes};
const IntegerParameter envelope_size{
    {"mpi.envelope", "0B", "What the library adds to each two-sided message."}, 0, 4096, Unit::bytes};
const TimeParameter send_time{{"mpi.send_overhead", "0s", "The library's own work to send a two-sided message."}};
const TimeParameter match_time{{"mpi.match_overhead", "0s", "The library's own work to match a two-sided message."}};
const TimeParameter rendezvous_time{
    {"mpi.rendezvous_overhead", "0s", "The receiver's work to set up the fetch of a message above the eager limit."}};

struct Protocol {
  explicit Protocol(const World& world)
      : eager(eager_limit(world.settings)),
        envelope(envelope_size(world.settings)),
        send(send_time(world.settings)),
        match(match_time(world.settings)),
        rendezvous(rendezvous_time(world.settings)) {}

  std::int64_t eager;
  std::int64_t envelope;
  Time send;
  Time match;
  Time rendezvous;
};

std::string tag_phrase(const Envelope& envelope) {
  return envelope.tag == any ? "a message" : fmt::format("a message with tag {}", envelope.tag);
}

class Send final : public Request {
 public:
  Send(Rank& rank, int to, const Envelope& envelope) : Request(rank), to_(to), envelope_(envelope) {}
  WaitsFor waits_for() const override { return {{to_}, "to receive " + tag_phrase(envelope_)}; }

 private:
  int to_;
  Envelope envelope_;
};

}  // namespace

std::int64_t longest_eager_message(World& world) { return world.config<Protocol>().eager; }

WaitsFor Receive::waits_for() const {
  return {from == any ? std::vector<int>() : std::vector{from}, "to send " + tag_phrase(pattern)};
}

Letter::Letter(Rank& sender, int to, const Envelope& its_envelope, Payload data)
    : Message(sender.id, to, 0), envelope(its_envelope), world_(sender.world), payload_(std::move(data)) {
  stream = Stream::two_sided;
  keeps_order = true;
}

Ref<Letter> letter_from(Rank& self, int to, const Envelope& envelope, const Buffer& buffer) {
  auto letter = make_ref<Letter>(self, to, envelope, self.read(buffer));
  letter->type = buffer.type();
  World& world = self.world;
  const bool eager = buffer.bytes() <= longest_eager_message(world);
  const bool on_node = world.on_one_node(self.id, to);
  if (buffer.is_contiguous() && eager && !world.machine.segments.kind_of(buffer.segment()).nic_reaches) {
    letter->packing_time = world.packing.stage(buffer);
  } else if (buffer.is_contiguous() || (world.packing.by_nic() && !on_node)) {
    letter->nic_blocks = buffer.is_contiguous() ? 0 : buffer.blocks();
    letter->segment = buffer.segment();
    if (!eager && !on_node) letter->packing_time = register_buffer(self, buffer);
  } else {
    letter->packing_time = world.packing.pack(buffer);
    letter->packed = ExtraMemory(self, buffer.bytes());
  }
  return letter;
}

Letter::Sending Letter::send(Ref<Letter> letter) {
  Rank& self = letter->world_.rank(letter->source);
  const auto& protocol = self.world.config<Protocol>();
  const bool eager = letter->size() <= protocol.eager;
  letter->stage_ = eager ? Stage::eager : Stage::announced;
  letter->bytes = protocol.envelope + (eager ? letter->size() : self.world.config<Addressing>().descriptor_bytes(1));
  if (eager) letter->read_from = letter->segment;
  if (!eager || letter->synchronous) letter->send_ = make_ref<Send>(self, letter->destination, letter->envelope);
  const Time time = self.nic().send_overhead + protocol.send + letter->packing_time;
  return {self.cpu.work(time), std::move(letter)};
}

Ref<Request> Letter::Sending::await_resume() {
  const Ref<Letter> letter = std::move(letter_);
  letter->world_.rank(letter->source).hand_over(letter, letter->stage_ == Stage::eager ? letter->nic_blocks : 0);
  return letter->send_;
}

void Letter::on_leaving(Time time) {
  if (stage_ == Stage::eager || stage_ == Stage::fetched) packed = ExtraMemory();
  if (stage_ == Stage::fetched) send_->complete_at(time, Cause::serialization);
}

void Letter::on_arrival() {
  if (stage_ == Stage::fetching) {
    stage_ = Stage::fetched;
    turn_round(size());
    read_from = segment;
    if (lands_in_place()) written_to = receive_->buffer.segment();
    world_.send(this, nic_blocks);
  } else {
    const bool is_matched_now = stage_ == Stage::eager || stage_ == Stage::announced;
    world_.rank(destination).take(*this, is_matched_now ? world_.config<Protocol>().match : Time());
  }
}

Task<> Letter::run() {
  if (stage_ == Stage::confirming) {
    send_->complete();
    return {};
  }
  if (stage_ == Stage::fetched) return hand_over(Time());
  Rank& receiver = world_.rank(destination);
  if (Ref<Receive> receive = receiver.mailbox.deliver(this)) return match(std::move(receive));
  // An unexpected message is copied aside, and so copied twice.
  if (stage_ == Stage::eager) receiver.cpu.defer(world_.machine.cpu.copy_rate.time_for(size()));
  receiver.notify();
  return {};
}

void Letter::check_against(Receive& receive) {
  const Buffer& buffer = receive.buffer;
  if (buffer.type() == nullptr) return;
  const bool fits = receive.exact ? size() == buffer.bytes() : size() <= buffer.bytes();
  if (fits && (type == nullptr || signatures_match(*type, *buffer.type(), size()))) return;
  const std::string sent = type == nullptr || size() == 0 ? fmt::format("{} B", size())
                                                          : Buffer({}, Count(size() / type->size()), type).describe();
  receive.outcome.error = size() > buffer.bytes() ? ErrorClass::truncate : ErrorClass::type;
  world_.fault(destination, receive.site,
               BrokenRule(receive.outcome.error, "{}: rank {} sends {}, but this rank receives {}",
                          size() > buffer.bytes() ? "the message is truncated" : "the type signatures do not match",
                          source, sent, buffer.describe()));
  payload_ = payload_.slice({0, std::min<std::int64_t>(size(), buffer.bytes())});
}

/// A real program would hang here, or take the next message for a chunk. Only a blocking receive can stop at a short
/// one.
void Letter::check_chunks(const Receive& receive) const {
  const bool awaits_more = receive.chunk == Chunk::inner;
  const bool agree = chunk == Chunk::inner ? awaits_more && size() == receive.buffer.bytes()
                                           : size() < receive.buffer.bytes() && !receive.site.spec->takes(key::request);
  if (!agree)
    throw Impossible(
        fmt::format("{}: chunks need the same count on both sides", world_.where(destination, receive.site)));
}

Task<> Letter::match(Ref<Receive> receive) {
  if (chunk == Chunk::inner || receive->chunk == Chunk::inner) check_chunks(*receive);
  check_against(*receive);
  if (envelope.takes_wildcards())
    world_.tell(&Watcher::on_matched, *this, synchronous ? send_.get() : nullptr, *receive);
  receive_ = std::move(receive);
  Rank& receiver = receive_->owner;
  Ref<Message> reply = this;
  if (stage_ == Stage::announced) {
    stage_ = Stage::fetching;
    if (!lands_in_place()) staged_ = ExtraMemory(receiver, size());
    const bool registers = lands_in_place() && !receiver.world.on_one_node(source, destination);
    const Time registering = registers ? register_buffer(receiver, receive_->buffer) : Time();
    turn_round(0);
    co_await receiver.send(reply,
                           receiver.nic().get_overhead + receiver.world.config<Protocol>().rendezvous + registering);
    co_return;
  }
  co_await hand_over(receiver.world.packing.deliver(receive_->buffer, size()));
  if (!synchronous) co_return;
  stage_ = Stage::confirming;
  turn_round(0);
  co_await receiver.send(reply);
}

bool Letter::is_scattered_by_nic() const {
  return !receive_->buffer.is_contiguous() && !receive_->consume && world_.packing.by_nic() &&
         !world_.on_one_node(source, destination);
}

bool Letter::lands_in_place() const {
  return !receive_->consume && (receive_->buffer.is_contiguous() || is_scattered_by_nic());
}

/// Puts the data where the receive wants it. Contiguous data takes `copy_time`.
Task<> Letter::hand_over(Time copy_time) {
  Receive& receive = *receive_;
  Rank& receiver = receive.owner;
  World& world = receiver.world;
  receive.outcome = {.source = envelope.source,
                     .tag = static_cast<int>(envelope.tag),
                     .bytes = size(),
                     .error = receive.outcome.error};
  const Buffer& buffer = receive.buffer;
  if (receive.consume) {
    co_await receiver.cpu.work(receive.consume(payload_));
    staged_ = ExtraMemory();
    co_return receive.complete();
  }
  const Buffer filled = buffer.is_contiguous()
                            ? buffer
                            : buffer.front(Count((size() + buffer.type()->size() - 1) / buffer.type()->size()));
  const bool scatters = is_scattered_by_nic();
  co_await receiver.cpu.work(buffer.is_contiguous() || scatters ? copy_time : world.packing.pack(filled));
  receiver.write(buffer, payload_);
  staged_ = ExtraMemory();
  if (buffer.type() == nullptr) receive.payload = std::move(payload_);
  if (scatters) {
    receive.complete_at(world.machine.nics.scatter(receiver.id, filled.blocks()), Cause::serialization);
  } else {
    receive.complete();
  }
}

Task<> post_receive(Ref<Receive> receive) {
  Ref<Letter> waiting = receive->owner.mailbox.post(receive);
  if (waiting == nullptr) return {};
  return [](Ref<Letter> letter, Ref<Receive> taker) -> Task<> { co_await letter->match(taker); }(std::move(waiting),
                                                                                                 std::move(receive));
}

}  // namespace breakeven

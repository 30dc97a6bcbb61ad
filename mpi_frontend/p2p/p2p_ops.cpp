// Sends, receives and probes.

#include "mpi_frontend/p2p/messaging.hpp"
#include "mpi_frontend/runtime/rank.hpp"

namespace breakeven {
namespace {

constexpr Key<int> receive_tag{{"recvtag", Syntax::tag, "The tag to receive, if it is not tag.", 0, Width::always_int}};

/// The arguments of a send or a receive, which a persistent request keeps.
struct Transfer {
  Site site;
  Comm comm;
  int peer;
  int tag;
  Buffer buffer;
  bool synchronous = false;
};

Ref<Request> finished_request(Rank& self) {
  auto request = make_ref<Request>(self);
  request->complete();
  return request;
}

template <bool synchronous>
Transfer outgoing(Rank& self, const Op& op) {
  if (op[key::tag] == any) throw BadArgument("a message cannot be sent with the tag \"any\"");
  return {op.site, self.comm(op[key::comm]), op[key::to], op[key::tag], self.buffer(op), synchronous};
}

Transfer incoming(Rank& self, const Op& op) {
  return {op.site, self.comm(op[key::comm]), op[key::from], op[key::tag],
          self.within_bounds(self.buffer(op).writable())};
}

Task<Ref<Request>> start_send(Rank& self, const Transfer& transfer) {
  if (transfer.peer == proc_null) co_return finished_request(self);
  const int to = transfer.comm->world_rank(transfer.peer);
  const Envelope envelope{2 * transfer.comm->context(), transfer.comm.rank, transfer.tag};
  const Ref<Letter> letter = letter_from(self, to, envelope, transfer.buffer);
  letter->synchronous = transfer.synchronous;
  self.world.count_payload(self.id, to, letter->size());
  const Ref<Request> request = co_await Letter::send(letter);
  co_return request == nullptr ? finished_request(self) : request;
}

Ref<Receive> receive_for(Rank& self, const Site& site, const Comm& comm, int from, int tag) {
  return make_ref<Receive>(self, site, Envelope{2 * comm->context(), from, tag},
                           from == any ? any : comm->world_rank(from));
}

Task<Ref<Request>> start_receive(Rank& self, const Transfer& transfer) {
  if (transfer.peer == proc_null) co_return finished_request(self);
  const Ref<Receive> receive = receive_for(self, transfer.site, transfer.comm, transfer.peer, transfer.tag);
  receive->buffer = transfer.buffer;
  co_await post_receive(receive);
  co_return receive;
}

using Reader = Transfer (*)(Rank&, const Op&);
using Starter = Task<Ref<Request>> (*)(Rank&, const Transfer&);

template <Reader read, Starter start>
Task<> blocking(Rank& self, const Op& op) {
  const Transfer transfer = read(self, op);
  const Ref<Request> request = co_await start(self, transfer);
  co_await wait_for(self, request);
}

template <Reader read, Starter start>
Task<> nonblocking(Rank& self, const Op& op) {
  const Transfer transfer = read(self, op);
  const Ref<Request> request = co_await start(self, transfer);
  self.name_request(op, request);
}

template <Reader read, Starter start>
Task<> persistent(Rank& self, const Op& op) {
  const auto starter = [&self, transfer = read(self, op)] { return start(self, transfer); };
  self.requests.set(op[key::request], {nullptr, std::make_shared<const RequestHandle::Starter>(starter)});
  return {};
}

template <bool replaces>
Task<> sendrecv(Rank& self, const Op& op) {
  const Transfer out = outgoing<false>(self, op);
  const Transfer in{op.site, out.comm, op[key::from], op.has(receive_tag) ? op[receive_tag] : out.tag,
                    replaces ? out.buffer.writable() : self.result_buffer(op).writable()};
  const Ref<Request> send = co_await start_send(self, out);
  const Ref<Request> receive = co_await start_receive(self, in);
  co_await wait_for(self, send);
  co_await wait_for(self, receive);
}

template <bool blocks>
Task<> probe(Rank& self, const Op& op) {
  if (op[key::from] == proc_null) co_return;
  const Ref<Receive> sought = receive_for(self, op.site, self.comm(op[key::comm]), op[key::from], op[key::tag]);
  const auto peek = [&] { return self.mailbox.peek(sought->pattern); };
  if (blocks || op[key::flag]) {
    const IfStuck stuck(self, [&] { return sought->waits_for(); });
    co_await self.until(peek);
  } else {
    co_await self.cpu.poll();
  }
  const Letter* letter = peek();
  self.outcome.flag = letter != nullptr;
  if (letter != nullptr) {
    self.outcome = {
        .source = letter->envelope.source, .tag = static_cast<int>(letter->envelope.tag), .bytes = letter->size()};
  }
}

constexpr auto call = OpSpec::Role::call;
const OpSpec::Keys message = {&key::count, &key::type, &key::tag, &key::comm, &key::buf, &key::offset};

/// A call's blocking, nonblocking and persistent forms.
template <Reader read, Starter start>
struct Forms {
  Forms(const std::string& name, const std::string& help, const KeyInfo& peer)
      : waits(name, call, help, {&peer}, message, blocking<read, start>),
        starts("i" + name, call, "Starts " + name + ".", {&peer}, message + OpSpec::Keys{&key::request},
               nonblocking<read, start>),
        prepares(name + "_init", call, "Makes a persistent request for " + name + ".", {&peer, &key::request}, message,
                 persistent<read, start>) {}

  OpSpec waits, starts, prepares;
};

const Forms<outgoing<false>, start_send> send_ops{"send", "Sends a message.", key::to};
const Forms<outgoing<true>, start_send> ssend_ops{"ssend", "Sends, and waits until the message is matched.", key::to};
const Forms<incoming, start_receive> recv_ops{"recv", "Receives a message.", key::from};

const OpSpec sendrecv_op{
    "sendrecv",
    call,
    "Sends buf and receives result.",
    {&key::to, &key::from},
    message + OpSpec::Keys{&receive_tag, &key::result, &key::result_offset, &key::result_count, &key::result_type},
    sendrecv<false>};
const OpSpec sendrecv_replace_op{"sendrecv_replace",
                                 call,
                                 "Sends buf and receives into it.",
                                 {&key::to, &key::from},
                                 message + OpSpec::Keys{&receive_tag},
                                 sendrecv<true>};
const OpSpec probe_op{
    "probe", call, "Waits for a message without receiving it.", {&key::from}, {&key::tag, &key::comm}, probe<true>};
const OpSpec iprobe_op{
    "iprobe",    call, "Makes progress, and looks for a message.", {&key::from}, {&key::tag, &key::comm, &key::flag},
    probe<false>};

}  // namespace
}  // namespace breakeven

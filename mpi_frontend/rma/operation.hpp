#pragma once

#include "models/network/message.hpp"
#include "mpi_frontend/rma/window.hpp"

namespace breakeven {

/// What one communication call asks for, with its arguments checked and its data read.
struct Access {
  int target = 0;  ///< In the window's group.
  Buffer at_target;
  Operator operation = Operator::replace;  ///< A put replaces, and a get is no_op.
  bool atomic = false;
  bool fetches = false;
  Payload data;
  Payload compare;
  Buffer at_origin;  ///< Where `data` was packed from.
  Buffer result;
  Ref<Request> request;

  bool updates() const { return operation != Operator::no_op; }
};

/// Applies an access to the target's memory, and returns what was there if it fetches.
Payload apply_at_target(const Rank& target, const Access& access);

/// One operation's message, which comes back as its own reply or acknowledgement.
class Operation final : public Message {
 public:
  /// Who runs it at the target. Only that one can confirm it.
  enum class Agent : std::uint8_t { nic, cpu };

  Operation(const Win& win, Access access, Agent agent);

  /// Sends it, or holds it back until the lock that it needs is granted.
  static Task<> issue(const Win& win, Ref<Operation> operation);
  static Task<> transmit(Ref<Operation> operation);

 private:
  void on_leaving(Time time) override;
  void on_arrival() override;
  Task<> run() override;
  /// Returns whether there is a reply to send.
  bool execute();
  Task<> execute_on_cpu();
  Task<> take_reply_on_cpu();
  void take_reply();
  void complete_locally();
  bool unpacks_on_cpu(const Buffer& buffer) const;

  Window& window_;
  int origin_;
  Agent agent_;
  bool acknowledged_;
  bool replying_ = false;
  Access access_;
};

/// Who runs a put or a get at the target: its CPU only to unpack or pack a datatype that the NIC cannot.
Operation::Agent agent_for_transfer(const Win& win, const Access& access);

}  // namespace breakeven

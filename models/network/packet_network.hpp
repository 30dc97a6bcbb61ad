#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "models/network/fair_queue.hpp"
#include "models/network/network.hpp"
#include "models/network/resequencer.hpp"

namespace breakeven {

/// Moves messages hop by hop, as trains of packets, with cut-through. A link is claimed when a train's head reaches it,
/// never ahead.
class PacketNetwork final : public Network {
 public:
  PacketNetwork(Engine& engine, const Settings& settings, const Placement& placement);

  void send(Ref<Message> message, Time start) override;

 private:
  enum class Leg : std::uint8_t { on_node, injection, fabric, ejection, done };

  struct Train final : Event {
    void fire() override;

    PacketNetwork* network;
    Ref<Message> message;
    std::int64_t flow;        // The pair of ranks.
    std::int64_t bytes;       // Of payload.
    std::int64_t wire_bytes;  // With headers.
    std::int64_t uncut;       // Payload behind this train that is not in a train yet.
    Time last_tag;            // Of the message's last train, at the link that cuts it.
    Time travelled;           // The latencies that the head has passed.
    Time tail;                // Plus `travelled`: when the last byte reaches where the head is.
    Time slowest;             // Its longest time on any one link.
    Route route;
    int holds;  // Deliveries scheduled, and links on which the train is interrupted.
    Leg leg;
    bool on_node;
    bool numbered;
    bool head_arrived;
    bool reports_leaving;
  };

  /// A train's wish for a link, or what is left of it after another has cut in.
  struct Claim {
    Train* train;
    Time duration;
    Time travelled;  // The train's, as its head reached this link.
    bool interrupted;
  };
  using Queue = FairQueue<Claim>;

  struct Link;
  /// Exists while more than one train wants a link. Its event is the link falling free.
  struct Contention final : Event {
    void fire() override;

    PacketNetwork* network;
    Link* link;  // Null while spare.
    int kind;
    Queue queue;
    Queue::Entry served;
    Time waiting;  // The sum of the queue's durations.
  };

  struct Link {
    Time free_at;
    Time busy;
    Time travelled;  // With `train`: the claim being served.
    Train* train = nullptr;
    Contention* contention = nullptr;
  };

  Time backlog(LinkId link) const override;
  Time busy_time(LinkId link) const override { return links_[link].busy; }
  Time serialization_of(const Train& train) const;
  Train& new_train(const Train& like);
  std::int64_t on_wire(const Train& train, std::int64_t bytes) const;
  void load(Train& train, std::int64_t uncut) const;
  Hop next_hop(Train& train) const;
  void move_head(Train& train);
  Contention& contention_at(Link& link, int kind);
  void enqueue(Link& link, int kind, Train& train, Time duration);
  void interrupt_if_due(Contention& contention);
  void serve_next(Contention& contention);
  void cut_next_train(Contention& contention);
  void transmit(Link& link, int kind, const Claim& claim);
  void schedule_delivery(Train& train);
  void deliver(Train& train);

  bool reorders_;
  std::int64_t sequence_bytes_;
  Resequencer resequencer_;
  std::vector<Link> links_;
  std::deque<Train> trains_;
  std::vector<Train*> spare_trains_;
  std::deque<Contention> contentions_;
  std::vector<Contention*> spare_contentions_;
};

}  // namespace breakeven

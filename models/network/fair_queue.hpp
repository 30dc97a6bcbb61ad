#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

#include "sim/int_map.hpp"
#include "sim/time.hpp"

namespace breakeven {

/// Weighted fair queueing (Demers, Keshav and Shenker, 1989) for one link. Each piece of work is tagged with the
/// virtual time at which it would end if all flows with work shared the link equally, and the least tag goes first.
/// One flow's pieces stay in order.
template <class Item>
class FairQueue {
 public:
  struct Entry {
    Time tag;
    std::uint64_t arrival;
    Item item;
  };

  bool empty() const { return heap_.empty(); }
  const Entry& first() const { return heap_.front(); }

  /// Gives `flow` the next `duration` of its share, and returns the virtual time at which that starts.
  Time reserve(Time now, std::int64_t flow, Time duration) {
    advance_to(now);
    if (duration.is_zero()) {
      const Time* last = last_tags_.find(flow);
      return last == nullptr ? virtual_now_ : *last;
    }
    Time& last = last_tags_[flow];
    const Time start = std::max(virtual_now_, last);
    last = start + duration;
    endings_.emplace(last, flow);
    return start;
  }

  /// Forgets the past. The queue must be empty.
  void reset() {
    for (; !endings_.empty(); endings_.pop()) last_tags_.erase(endings_.top().second);
    virtual_now_ = Time();
  }

  Entry entry(Time tag, Item item) { return {tag, arrivals_++, item}; }

  void push(const Entry& waiting) {
    heap_.push_back(waiting);
    std::push_heap(heap_.begin(), heap_.end(), later);
  }

  Entry pop() {
    std::pop_heap(heap_.begin(), heap_.end(), later);
    const Entry next = heap_.back();
    heap_.pop_back();
    return next;
  }

 private:
  static constexpr auto later = [](const Entry& left, const Entry& right) {
    return left.tag != right.tag ? left.tag > right.tag : left.arrival > right.arrival;
  };

  /// Virtual time runs slower the more flows share the link, and a flow stops sharing when its last tag is reached.
  void advance_to(Time now) {
    Time elapsed = now - std::exchange(updated_, now);
    for (; !endings_.empty(); endings_.pop()) {
      const auto [tag, flow] = endings_.top();
      const Time share = Time::from_picoseconds(elapsed.picoseconds() / std::ssize(last_tags_));
      if (tag - virtual_now_ > share) {
        virtual_now_ += share;
        return;
      }
      elapsed -= std::ssize(last_tags_) * (tag - virtual_now_);
      virtual_now_ = tag;
      if (*last_tags_.find(flow) == tag) last_tags_.erase(flow);
    }
  }

  using Ending = std::pair<Time, std::int64_t>;

  std::vector<Entry> heap_;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings_;
  IntMap<Time> last_tags_;
  Time virtual_now_;
  Time updated_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace breakeven

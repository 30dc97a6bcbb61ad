#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace breakeven {

/// A priority queue for items that mostly come in order. Those go through a plain queue, and only the rest through a
/// heap, which is slow once thousands of packets wait for one link.
template <class T>
class NearlySortedQueue {
 public:
  bool empty() const { return sorted_.empty() && heap_.empty(); }
  const T& first() const { return first_is_sorted() ? sorted_[taken_] : heap_.front(); }

  void push(const T& item) {
    if (sorted_.empty() || !(item < sorted_.back())) return sorted_.push_back(item);
    heap_.push_back(item);
    std::push_heap(heap_.begin(), heap_.end(), later);
  }

  void pop() {
    if (!first_is_sorted()) {
      std::pop_heap(heap_.begin(), heap_.end(), later);
      heap_.pop_back();
    } else if (2 * ++taken_ >= sorted_.size()) {
      sorted_.erase(sorted_.begin(), sorted_.begin() + static_cast<std::ptrdiff_t>(taken_));
      taken_ = 0;
    }
  }

 private:
  static constexpr auto later = [](const T& left, const T& right) { return right < left; };

  bool first_is_sorted() const { return heap_.empty() || (!sorted_.empty() && sorted_[taken_] < heap_.front()); }

  std::vector<T> sorted_;
  std::size_t taken_ = 0;
  std::vector<T> heap_;
};

}  // namespace breakeven

#include "sim/pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <span>

namespace breakeven {

namespace {

std::size_t taken = 0;

/// A large run hops all over its memory, and is much faster in huge pages.
void* fresh_memory(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  static std::span<std::byte> left;
  bytes = (bytes + 15) / 16 * 16;
  if (left.size() < bytes) {
    const std::size_t size = taken == 0 ? huge_page : 8 * huge_page;
    left = {static_cast<std::byte*>(::operator new(size, std::align_val_t{huge_page})), size};
    if (std::exchange(taken, taken + size) > 0) madvise(left.data(), size, MADV_HUGEPAGE);
  }
  return std::exchange(left, left.subspan(bytes)).data();
}

}  // namespace

// All ranks go through the same phases, so the large objects that one phase has freed lie idle in the next. Cutting
// them up scatters the small ones, and pays only once memory is scarce.
Pooled::Free* Pooled::refill(std::size_t size_class) {
  constexpr std::size_t slab = 32 << 10;
  constexpr std::size_t least_to_cut = 192 / grain;
  const bool is_scarce = taken > 256 << 20;
  const std::size_t size = size_class * grain;
  const auto is_idle = [](const Free* list) { return list != nullptr && list->next != nullptr; };
  std::size_t larger = std::max(least_to_cut, size_class + 2);
  while (is_scarce && larger < std::size(lists) && !is_idle(lists[larger])) ++larger;
  const bool cuts = is_scarce && larger < std::size(lists);
  // A slab of a size that may be cut would only be cut up again.
  std::size_t room = cuts ? larger * grain : is_scarce && size_class >= least_to_cut ? size : slab;
  void* start = cuts ? std::exchange(lists[larger], lists[larger]->next) : fresh_memory(room);

  const auto aligned = [&](std::size_t bytes) {
    return std::align(bytes % 16 == 0 ? 16 : grain, bytes, start, room) != nullptr;
  };
  Free* list = nullptr;
  for (Free** end = &list; aligned(size); end = &(*end)->next) {
    *end = ::new (start) Free{nullptr};
    start = static_cast<std::byte*>(start) + size;
    room -= size;
  }
  if (room > 0 && aligned(room)) operator delete(start, room);
  return list;
}

void Counted::destroy() const { delete this; }

}  // namespace breakeven

#include "sim/pool.hpp"

#include <sys/mman.h>

#include <memory>
#include <span>

namespace breakeven {

namespace {

constexpr std::size_t slab_size = 32 << 10;
std::size_t taken = 0;

/// A large run hops all over its memory, and is much faster in huge pages.
std::byte* new_slab() {
  constexpr std::size_t huge_page = 2 << 20;
  static std::span<std::byte> left;

  if (left.empty()) {
    const std::size_t size = taken == 0 ? huge_page : 8 * huge_page;
    left = {static_cast<std::byte*>(::operator new(size, std::align_val_t{huge_page})), size};
    if (std::exchange(taken, taken + size) > 0) madvise(left.data(), size, MADV_HUGEPAGE);
  }
  return std::exchange(left, left.subspan(slab_size)).data();
}

}  // namespace

Pooled::Free* Pooled::refill(std::size_t size_class) {
  const std::size_t size = size_class * grain;
  // All ranks go through the same phases, so what one phase has freed lies idle in the next. Cutting that up scatters
  // objects, and pays only once memory is scarce.
  constexpr std::size_t much = 512 << 20;
  std::size_t larger = taken < much ? 0 : std::size(lists) - 1;
  while (larger > 2 * size_class && lists[larger] == nullptr) --larger;
  void* start = larger > 2 * size_class ? std::exchange(lists[larger], lists[larger]->next) : nullptr;
  std::size_t room = start == nullptr ? slab_size : larger * grain;
  if (start == nullptr) start = new_slab();
  std::align(size % 16 == 0 ? 16 : grain, size, start, room);
  Free* list = nullptr;
  for (std::size_t slot = room / size; slot-- > 0;)
    list = ::new (static_cast<std::byte*>(start) + slot * size) Free{list};
  return list;
}

void Counted::destroy() const { delete this; }

}  // namespace breakeven

#include "sim/pool.hpp"

namespace breakeven {

Pooled::Free* Pooled::refill(std::size_t size_class) {
  constexpr std::size_t slab_size = 64 << 10;
  const std::size_t size = size_class * grain;
  auto* slab = static_cast<std::byte*>(::operator new(slab_size));
  Free* list = nullptr;
  for (std::size_t slot = slab_size / size; slot-- > 0;) list = ::new (slab + slot * size) Free{list};
  return list;
}

void Counted::destroy() const { delete this; }

}  // namespace breakeven

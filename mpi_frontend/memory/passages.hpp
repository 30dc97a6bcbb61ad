#pragma once

#include "models/network/resequencer.hpp"

namespace breakeven {

class World;

/// Takes messages from and to memory that is not plain host memory, in chunks. The NIC reads and writes what it
/// reaches. Whatever it does not, the ranks' cores stage through host memory, in a pipeline.
class Passages {
 public:
  explicit Passages(World& world);

  void send(Ref<Message> message, std::int64_t nic_blocks) const;

 private:
  class Passage;
  class Chunk;

  World& world_;
  std::int64_t staged_chunk_;
  std::int64_t depth_;
  mutable Resequencer order_;  // A later message must not pass one that is still being staged.
};

}  // namespace breakeven

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/memory/sparse_bytes.hpp"
#include "sim/int_map.hpp"

namespace breakeven {

/// One context of one kind of memory, in whichever node: the second GPU, say. See segments.hpp.
enum class Segment : std::uint32_t { host };

/// A place in a rank's memory: an object, and a distance from its start. Object 0 is no memory at all.
struct Address {
  Address() = default;
  Address(std::uint32_t its_object, std::int64_t distance, Segment place = Segment::host)
      : object(its_object), segment(place), offset(distance) {}

  explicit operator bool() const { return object != 0; }
  Address operator+(std::int64_t distance) const { return {object, offset + distance, segment}; }

  std::uint32_t object = 0;
  Segment segment = Segment::host;
  std::int64_t offset = 0;
};

/// All ranks' memory.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual void read(int rank, Address from, std::span<std::byte> into) = 0;
  virtual void write(int rank, Address to, std::span<const std::byte> from) = 0;
  virtual void zero(int rank, std::uint32_t object, Span span) = 0;
  /// The parts of an object's `span` that may hold anything but zeros, in order.
  virtual std::vector<Span> written(int rank, std::uint32_t object, Span span) = 0;
};

/// Memory for traces and patterns: an object exists from its first use and starts as zeros.
class SparseMemory final : public Memory {
 public:
  void read(int rank, Address from, std::span<std::byte> into) override {
    object_of(rank, from.object).read(from.offset, into);
  }
  void write(int rank, Address to, std::span<const std::byte> from) override {
    object_of(rank, to.object).write(to.offset, from);
  }
  void zero(int rank, std::uint32_t object, Span span) override { object_of(rank, object).zero(span); }
  std::vector<Span> written(int rank, std::uint32_t object, Span span) override {
    return object_of(rank, object).written(span);
  }

 private:
  SparseBytes& object_of(std::int64_t rank, std::uint32_t object) { return objects_[(rank << 32) + object]; }

  IntMap<SparseBytes> objects_;
};

}  // namespace breakeven

#include "mpi_frontend/datatype/packing.hpp"

#include <algorithm>

#include "models/cpu/cpu.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

const ChoiceParameter<PackEngine> engine{
    {"datatype.engine", "interpreted",
     "Who walks a derived datatype: an interpreter; code compiled at commit, which is as fast as a user's loop; or the "
     "NIC, for what it sends and places. Whatever the NIC cannot do, such as combining, is interpreted."},
    {{"interpreted", PackEngine::interpreted}, {"compiled", PackEngine::compiled}, {"nic", PackEngine::nic}}};
const TimeParameter loop_block{
    {"cpu.loop_block", "0s", "A compiled loop moves on to the next block of memory. The block's bytes cost extra."}};
const TimeParameter interpreted_block{{"datatype.interpreted_block", "0s", "The interpreter moves on to the next block."}};
const TimeParameter interpreted_call{{"datatype.interpreted_call", "0s", "The interpreter starts on a buffer."}};
const TimeParameter compile_time{{"datatype.compile_time", "0s", "Compiling a datatype that is not contiguous."}};
const TimeParameter compile_entry{
    {"datatype.compile_entry", "0s", "Added to that for each entry of the type's description, such as an index."}};

}  // namespace

PackingCosts::PackingCosts(const Settings& settings, const CpuCosts& cpu)
    : cpu_(cpu), engine_(engine(settings)), loop_block_(loop_block(settings)) {
  if (engine_ == PackEngine::compiled) {
    block_ = loop_block_;
    compile_ = compile_time(settings);
    compile_entry_ = compile_entry(settings);
  } else {
    call_ = interpreted_call(settings);
    block_ = interpreted_block(settings);
  }
}

Time PackingCosts::commit(const Datatype& type) const {
  return type.blocks(1) <= 1 ? Time() : compile_ + type.description_length() * compile_entry_;
}

Time PackingCosts::library_blocks(const Buffer& buffer) const {
  return buffer.is_contiguous() ? Time() : call_ + buffer.blocks() * block_;
}

Time PackingCosts::copy(const Buffer& buffer) const {
  return library_blocks(buffer) + cpu_.copy_rate.time_for(buffer.bytes());
}

Time PackingCosts::combine(const Buffer& buffer) const {
  return library_blocks(buffer) + cpu_.combine_rate.time_for(buffer.bytes());
}

Time PackingCosts::user_loop(const Buffer& from, const Buffer& to, bool combines) const {
  const std::int64_t blocks = from.is_contiguous() && to.is_contiguous() ? 0 : std::max(from.blocks(), to.blocks());
  return blocks * loop_block_ + (combines ? cpu_.combine_rate : cpu_.copy_rate).time_for(from.bytes());
}

}  // namespace breakeven

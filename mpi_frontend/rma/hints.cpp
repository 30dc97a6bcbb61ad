#include "mpi_frontend/rma/hints.hpp"

#include <algorithm>

#include "mpi_frontend/rma/atomic_table.hpp"
#include "mpi_frontend/runtime/rank.hpp"
#include "sim/errors.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

const std::vector<std::string> mixes = {"same_op", "same_op_no_op", "same_op_no_op_replace"};
const std::vector<std::string> orderings = {"rar", "raw", "war", "waw"};
const std::vector<std::string> known_keys = {"accumulate_ops", "op_list", "which_accumulate_ops", "type_list",
                                             "accumulate_ordering", "mpi_accumulate_granularity", "no_locks",
                                             "mpi_assert_memory_alloc_kinds",
                                             // These promise nothing that the model could use.
                                             "same_size", "same_disp_unit", "alloc_shared_noncontig"};

std::size_t index_in(const std::vector<std::string>& choices, const std::string& key, const std::string& value) {
  const auto found = std::ranges::find(choices, value);
  if (found == choices.end()) throw BadArgument("info {}: {}", key, unknown_name("value", value, choices));
  return found - choices.begin();
}

template <class Set, class Lookup>
Set set_of(const std::string& key, const std::string& list, Lookup lookup, const std::vector<std::string>& known) {
  Set members;
  if (list == "any_op" || list == "any") return ~members;
  for (const std::string& name : split(list == "none" ? "" : list, ',')) {
    const auto member = lookup(name);
    if (!member) throw BadArgument("info {}: {}", key, unknown_name("value", name, known));
    members.set(static_cast<int>(*member));
  }
  return members;
}

template <class Enum, std::size_t size>
std::string names_in(const std::bitset<size>& members) {
  std::vector<std::string> names;
  for (std::size_t index = 0; index < size; ++index) {
    if (members[index]) names.emplace_back(name_of(static_cast<Enum>(index)));
  }
  return names.empty() ? "none" : join(names, ",");
}

std::int64_t bytes_in(const std::string& key, const std::string& value) {
  try {
    return Value::of_string(value).place(key, {"info", 0}).as_integer(0, INT64_MAX, Unit::bytes);
  } catch (const InputError& error) {
    throw BadArgument("{}", error.what());
  }
}

}  // namespace

Hints::Hints(const Rank& self, const Op& op) {
  const List pairs = op[key::info];
  const auto text = [&](std::size_t at) {
    return to_lower(trim(self.world.workload.names.text_of(static_cast<Name>(pairs[at]))));
  };
  for (std::size_t at = 0; at < pairs.size(); at += 2) {
    const std::string key = text(at);
    const std::string value = text(at + 1);
    if (key == "accumulate_ops") {
      mix = static_cast<Mix>(index_in(mixes, key, value));
      mix_is_given = true;
    } else if (key == "op_list" || key == "which_accumulate_ops") {
      ops &= set_of<decltype(ops)>(key, value, operator_named, operator_names());
    } else if (key == "type_list") {
      types = set_of<decltype(types)>(key, value, predefined_named, predefined_names());
    } else if (key == "accumulate_ordering") {
      ordering = 0;
      for (const std::string& each : split(value == "none" ? "" : value, ','))
        ordering |= 1U << index_in(orderings, key, each);
    } else if (key == "mpi_accumulate_granularity") {
      granularity = bytes_in(key, value);
    } else if (key == "no_locks") {
      no_locks = index_in({"false", "true"}, key, value) == 1;
    } else if (std::ranges::find(known_keys, key) == known_keys.end()) {
      self.world.note(fmt::format("a hint is ignored: {}", unknown_name("info key", key, known_keys)));
    }
  }
}

bool Hints::may_meet(Operator one, Operator other) const {
  const auto is_free = [&](Operator operation) {
    return (operation == Operator::no_op && mix >= Mix::same_op_no_op) ||
           (operation == Operator::replace && mix == Mix::same_op_no_op_replace);
  };
  return one == other || is_free(one) || is_free(other);
}

void Hints::weaken_to(const Hints& other) {
  mix = std::max(mix, other.mix);
  mix_is_given = mix_is_given && other.mix_is_given;
  ops |= other.ops;
  types |= other.types;
  ordering |= other.ordering;
  no_locks = no_locks && other.no_locks;
}

std::string_view Hints::mix_name() const { return mixes[static_cast<int>(mix)]; }

std::string Hints::to_string() const {
  std::vector<std::string> given;
  if (mix != Hints().mix) given.push_back(fmt::format("accumulate_ops={}", mix_name()));
  if (!ops.all()) given.push_back("op_list=" + names_in<Operator>(ops));
  if (!types.all()) given.push_back("type_list=" + names_in<Predefined>(types));
  if (granularity != 0) given.push_back(fmt::format("mpi_accumulate_granularity={}", granularity));
  return join(given, " ");
}

}  // namespace breakeven

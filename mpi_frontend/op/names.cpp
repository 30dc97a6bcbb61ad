#include "mpi_frontend/op/names.hpp"

namespace breakeven {

Names::Names() : texts_(1) {
  for (const char* reserved : {"world", "self", "null", "in_place"}) intern(reserved);
  for (const std::string& type : predefined_names()) intern(type);
}

Name Names::intern(std::string_view text) {
  if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
  const auto name = static_cast<Name>(texts_.size());
  numbers_.emplace(texts_.emplace_back(text), name);
  return name;
}

}  // namespace breakeven

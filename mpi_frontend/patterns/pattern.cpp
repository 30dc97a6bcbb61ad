#include "mpi_frontend/patterns/pattern.hpp"

#include <algorithm>

namespace breakeven {
namespace {

std::vector<const PatternSpec*>& declared() {
  static std::vector<const PatternSpec*> patterns;
  return patterns;
}

}  // namespace

PatternSpec::PatternSpec(std::string_view its_name, std::string_view its_help, Factory factory)
    : name(its_name), help(its_help), make(factory) {
  declared().push_back(this);
}

std::vector<const PatternSpec*> all_patterns() {
  std::vector<const PatternSpec*> sorted = declared();
  std::ranges::sort(sorted, {}, &PatternSpec::name);
  return sorted;
}

}  // namespace breakeven

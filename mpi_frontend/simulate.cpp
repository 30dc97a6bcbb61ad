#include "mpi_frontend/simulate.hpp"

#include "mpi_frontend/patterns/pattern.hpp"
#include "mpi_frontend/runtime/world.hpp"
#include "mpi_frontend/trace/trace.hpp"
#include "sim/errors.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

const PatternSpec* read_pattern(const Value& name) {
  const std::vector<const PatternSpec*> patterns = all_patterns();
  std::vector<std::string> names;
  names.reserve(patterns.size());
  for (const PatternSpec* each : patterns) names.emplace_back(each->name);
  return patterns[name.as_choice(names)];
}

const PathParameter trace{{"workload.trace", "", "The trace to replay."}};
const StructuredParameter<const PatternSpec*> pattern{
    {"workload.pattern", "", "The built-in workload to run, if there is no trace."}, "a pattern's name", read_pattern};

}  // namespace

std::string pattern_of(const Settings& settings) {
  return pattern.is_set(settings) ? std::string(pattern(settings)->name) : "";
}

Result simulate(const Settings& settings) {
  check_settings(settings, pattern_of(settings));
  if (pattern.is_set(settings) && trace.is_set(settings))
    trace.value(settings).fail("a workload is a trace or a pattern, not both");
  const auto workload = pattern.is_set(settings) ? pattern(settings)->make(settings) : read_trace(trace(settings));
  return std::make_unique<World>(settings, *workload)->run();
}

}  // namespace breakeven

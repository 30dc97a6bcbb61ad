#include "mpi_frontend/simulate.hpp"

#include <fmt/core.h>

#include "mpi_frontend/patterns/pattern.hpp"
#include "mpi_frontend/rewrite/rewrites.hpp"
#include "mpi_frontend/runtime/timeline.hpp"
#include "mpi_frontend/runtime/world.hpp"
#include "mpi_frontend/trace/trace.hpp"
#include "sim/errors.hpp"
#include "sim/parameter.hpp"
#include "sim/text.hpp"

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

const FlagParameter skips{
    {"workload.skip_unsupported", "false", "Whether a trace's unsupported calls are skipped and counted, or refused."}};
const PathParameter timeline_file{{"output.timeline", "", "Where to write the run's timeline, for Perfetto."}};

void refuse_unsupported(const Trace& read) {
  if (read.unsupported.empty()) return;
  std::string message =
      "the trace has calls that are not simulated. To leave them out, give --skip-unsupported, or set "
      "workload.skip_unsupported";
  for (const Trace::Unsupported& each : read.unsupported) {
    message += fmt::format("\n  {}: unsupported: {} ({} in all){}{}", read.place_of(each.first), on_one_line(each.call),
                           each.count, each.why.empty() ? "" : ", since ", on_one_line(each.why));
  }
  throw InputError(message);
}

Result run(const Settings& settings, Workload& workload, Trace* as_trace) {
  const std::unique_ptr<Workload> changed = rewritten(as_trace, settings);
  const auto world = std::make_unique<World>(settings, changed == nullptr ? workload : *changed);
  std::optional<Timeline> timeline;
  if (timeline_file.is_set(settings))
    world->watchers.push_back(&timeline.emplace(timeline_file(settings), workload.ranks()));
  Result result = world->run();
  if (timeline) timeline->finish(result.time);
  return result;
}

}  // namespace

std::string pattern_of(const Settings& settings) {
  return pattern.is_set(settings) ? std::string(pattern(settings)->name) : "";
}

Result simulate(const Settings& settings) {
  check_settings(settings, pattern_of(settings));
  if (pattern.is_set(settings) && trace.is_set(settings))
    trace.value(settings).fail("a workload is a trace or a pattern, not both");
  if (pattern.is_set(settings)) return run(settings, *pattern(settings)->make(settings), nullptr);
  const std::unique_ptr<Trace> read = read_trace(trace(settings));
  if (!skips(settings)) refuse_unsupported(*read);
  return run(settings, *read, read.get());
}

}  // namespace breakeven

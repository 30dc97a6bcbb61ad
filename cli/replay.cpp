#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "cli/commands.hpp"
#include "models/platform.hpp"
#include "mpi_frontend/patterns/pattern.hpp"
#include "mpi_frontend/simulate.hpp"
#include "sim/text.hpp"
#include "study/table.hpp"

namespace breakeven {
namespace {

bool names_pattern(const std::string& subject) {
  std::error_code unreadable;
  return !std::filesystem::exists(subject, unreadable) &&
         std::ranges::any_of(all_patterns(), [&](const PatternSpec* pattern) { return pattern->name == subject; });
}

void print(const Result& result, const Platform& platform, std::ostream& out) {
  const auto size = [](std::int64_t bytes) { return format_quantity(static_cast<double>(bytes), Unit::bytes); };
  Table summary = {{"time", format_time(result.time)},
                   {"ranks", fmt::format("{} on {} ({})", result.ranks, platform.name, result.machine)},
                   {"payload", size(result.payload_bytes)},
                   {"messages", fmt::format("{}, in {} events", result.messages, result.events)}};
  if (result.extra_buffer_bytes > 0) summary.push_back({"extra buffers", size(result.extra_buffer_bytes)});
  if (result.nic_atomics + result.software_atomics > 0) {
    summary.push_back(
        {"atomics", fmt::format("{} on the NIC, {} in software", result.nic_atomics, result.software_atomics)});
  }
  out << to_text(summary, false);
  Table calls = {{"call", "count"}};
  for (const auto& [name, count] : result.ops) calls.push_back({name, std::to_string(count)});
  Table marks = {{"mark", "first", "last"}};
  for (const auto& [name, mark] : result.marks)
    marks.push_back({name, format_time(mark.first), format_time(mark.last)});
  Table rewritten = {{"rewritten by", "calls"}};
  for (const auto& [name, count] : result.rewritten) rewritten.push_back({name, std::to_string(count)});
  for (const Table* table : {&calls, &rewritten, &marks}) {
    if (table->size() > 1) out << '\n' << to_text(*table, false);
  }
  for (const WindowReport& report : result.windows) {
    out << fmt::format("\nAccumulates on the window {}, with {}\n", in_quotes(report.window),
                       report.hints.empty() ? "no hints" : report.hints);
    Table uses = {{"operator", "type", "calls", "path", "why"}};
    for (const WindowReport::Use& use : report.uses)
      uses.push_back({use.operation, use.type, std::to_string(use.calls), use.path, use.why});
    out << to_text(uses, false);
    if (!report.to_unlock_nic.empty()) out << "  To unlock the NIC: " << report.to_unlock_nic << '\n';
  }
}

}  // namespace

void replay(const Invocation& invocation) {
  const Platform platform = load_platform(argument(invocation.platforms.at(0), "--platform"));
  Settings settings = platform.settings;
  settings.set(names_pattern(invocation.subject) ? "workload.pattern" : "workload.trace",
               argument(invocation.subject, "replay"));
  settings.override_with(invocation.overrides());
  const Result result = simulate(settings);
  if (invocation.json) {
    invocation.out << result.to_value().to_json(1) << '\n';
  } else {
    print(result, platform, invocation.out);
  }
  for (const std::string& note : result.notes) invocation.messages << "note: " << note << '\n';
}

}  // namespace breakeven

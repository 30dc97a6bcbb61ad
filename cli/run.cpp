#include <fmt/core.h>
#include <unistd.h>

#include <ostream>

#include "cli/commands.hpp"
#include "sim/errors.hpp"
#include "sim/text.hpp"
#include "study/results.hpp"
#include "study/table.hpp"

namespace breakeven {
namespace {

/// Rewrites one line on a terminal. Elsewhere it writes a line for every 25 points.
ShowProgress progress_to(std::ostream& messages) {
  return [&messages, is_terminal = isatty(STDERR_FILENO) != 0](std::size_t done, std::size_t planned) {
    if (!is_terminal && done != planned && done % 25 != 0) return;
    messages << fmt::format("simulated {} of {} points{}", done, planned, is_terminal ? '\r' : '\n') << std::flush;
  };
}

void print(const Findings& findings, std::ostream& out) {
  const Scenario& scenario = findings.scenario;
  out << on_one_line(scenario.title) << "\n\n";
  for (std::size_t variant = 0; variant < scenario.variants.size(); ++variant)
    out << "  " << on_one_line(column_key(scenario, variant)) << '\n';
  for (std::size_t platform = 0; platform < findings.panels.size(); ++platform) {
    const std::string name = on_one_line(scenario.platforms[platform].title());
    out << fmt::format("\nTime on {} (* is the fastest)\n", name) << to_text(time_table(findings, platform), true);
    if (const Table memory = memory_table(findings, platform); !memory.empty()) {
      out << fmt::format("\nExtra buffer memory of a rank on {}\n", name) << to_text(memory, true);
    }
  }
  for (const auto& of_platform : findings.sentences) {
    out << '\n';
    for (const std::string& sentence : of_platform) out << on_one_line(sentence) << '\n';
  }
}

void warn_of_flattened_variants(const Scenario& scenario, std::ostream& messages) {
  for (const auto& [path, value] : scenario.overrides.values()) {
    for (const Variant& variant : scenario.variants) {
      if (variant.overrides.find(path) != nullptr)
        messages << fmt::format("note: --set {} overrides the variant {}\n", path, in_quotes(variant.name));
    }
  }
}

void fail_if_nothing_ran(const Findings& findings) {
  for (const Panel& panel : findings.panels) {
    for (const Curve& curve : panel) {
      for (const auto& [x, point] : curve) {
        if (point.time) return;
      }
    }
  }
  const Measurement& first = findings.panels[0][0].begin()->second;
  const std::string message = "no variant can run at any point: " + first.reason;
  if (first.program_is_at_fault) throw ProgramError(message);
  throw InputError(message);
}

}  // namespace

void run_scenario(const Invocation& invocation) {
  std::vector<Value> platforms;
  platforms.reserve(invocation.platforms.size());
  for (const std::string& platform : invocation.platforms) platforms.push_back(argument(platform, "--platform"));
  const Scenario scenario = load_scenario(argument(invocation.subject, "run"), invocation.overrides(), platforms);
  const std::string folder = invocation.output.empty() ? "results/" + scenario.name : invocation.output;
  prepare_folder(folder);
  warn_of_flattened_variants(scenario, invocation.messages);

  const Findings findings(scenario, sweep(scenario, invocation.jobs, progress_to(invocation.messages)));
  invocation.messages << '\n';
  const std::string warning = write_results(findings, folder);
  if (invocation.json) {
    invocation.out << results_value(findings).to_json(2) << '\n';
  } else {
    print(findings, invocation.out);
  }
  invocation.out.flush();
  if (!warning.empty()) invocation.messages << "warning: " << warning << '\n';
  invocation.messages << fmt::format("\nResults, plots and report.html are in {}\n", folder);
  fail_if_nothing_ran(findings);
}

}  // namespace breakeven

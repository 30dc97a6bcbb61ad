#include "study/results.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "sim/errors.hpp"
#include "sim/files.hpp"
#include "study/plot.hpp"
#include "study/report.hpp"
#include "study/version.hpp"

namespace breakeven {
namespace {

template <class Visit>
void for_each_point(const Findings& findings, Visit visit) {
  for (std::size_t platform = 0; platform < findings.panels.size(); ++platform) {
    for (std::size_t variant = 0; variant < findings.panels[platform].size(); ++variant) {
      for (const auto& [x, measurement] : findings.panels[platform][variant]) visit(platform, variant, x, measurement);
    }
  }
}

/// A spreadsheet would run a cell that starts like a formula, so such a cell gets an apostrophe.
std::string csv_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) cell += letter == '"' ? "\"\"" : std::string(1, letter);
  return cell.find_first_of(",\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

Value results_value(const Findings& findings) {
  const Scenario& scenario = findings.scenario;
  const auto about = [&](std::size_t platform, std::size_t variant) {
    const Setup& setup = scenario.platforms[platform];
    Value record = Value::of_texts({{"platform", setup.name}, {"variant", scenario.variants[variant].name}});
    return setup.case_name.empty() ? record : record.add("case", Value::of_string(setup.case_name));
  };
  Value points = Value::array();
  for_each_point(findings, [&](std::size_t platform, std::size_t variant, double x, const Measurement& measured) {
    Value point = about(platform, variant).add("x", Value::of_number(x));
    if (measured.time) {
      point.add("time_s", Value::of_time(*measured.time))
          .add("extra_buffer_bytes", Value::of_integer(measured.extra_buffer_bytes));
    } else {
      point.add("time_s", Value()).add("reason", Value::of_string(measured.reason));
    }
    points.push(std::move(point));
  });
  Value crossovers = Value::array();
  for (const Crossover& found : findings.crossovers) {
    crossovers.push(about(found.platform, found.variant)
                        .add("against", Value::of_string(scenario.against))
                        .add("x", Value::of_number(found.x))
                        .add("low", Value::of_number(found.low))
                        .add("high", Value::of_number(found.high))
                        .add("wins", Value::of_string(found.wins_above ? "above" : "below")));
  }
  Value limits = Value::array();
  for (const Limit& found : findings.limits) {
    limits.push(about(found.platform, found.variant)
                    .add("low", Value::of_number(found.low))
                    .add("high", Value::of_number(found.high))
                    .add("possible", Value::of_string(found.possible_above ? "above" : "below"))
                    .add("reason", Value::of_string(found.reason)));
  }
  Value verdicts = Value::array();
  for (const auto& of_platform : findings.sentences) {
    for (const std::string& sentence : of_platform) verdicts.push(Value::of_string(sentence));
  }
  return Value::object()
      .add("breakeven_results", Value::of_integer(1))
      .add("version", Value::of_string(version()))
      .add("title", Value::of_string(scenario.title))
      .add("parameter", Value::of_string(scenario.axis.path()))
      .add("unit", Value::of_string(base_unit_name(scenario.axis.unit())))
      .add("verdicts", verdicts)
      .add("crossovers", crossovers)
      .add("limits", limits)
      .add("points", points);
}

std::string results_csv(const Findings& findings) {
  const Scenario& scenario = findings.scenario;
  std::string csv = "platform,variant,x,time_s,extra_buffer_bytes,reason,case\n";
  for_each_point(findings, [&](std::size_t platform, std::size_t variant, double x, const Measurement& measured) {
    const std::string figures =
        measured.time ? fmt::format("{},{}", format_exact_seconds(*measured.time), measured.extra_buffer_bytes) : ",";
    csv += fmt::format("{},{},{},{},{},{}\n", csv_cell(scenario.platforms[platform].name),
                       csv_cell(scenario.variants[variant].name), x, figures, csv_cell(measured.reason),
                       csv_cell(scenario.platforms[platform].case_name));
  });
  return csv;
}

void prepare_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK | X_OK) != 0) {
    throw InputError(
        fmt::format("{}: cannot write results here: {}", folder, error ? error.message() : std::strerror(errno)));
  }
}

std::string write_results(const Findings& findings, const std::string& folder) {
  write_file_atomically(folder + "/results.json", results_value(findings).to_json(2) + '\n');
  write_file_atomically(folder + "/results.csv", results_csv(findings));
  std::string warning = draw_plots(findings, folder);
  constexpr std::size_t largest_plot = 256 << 20;
  std::vector<std::string> plots;
  if (warning.empty())
    plots = {read_file(folder + "/plot.svg", largest_plot), read_file(folder + "/relative.svg", largest_plot)};
  write_file_atomically(folder + "/report.html", report_html(findings, plots));
  return warning;
}

}  // namespace breakeven

#include "study/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/text.hpp"

namespace breakeven {
namespace {

template <class Cell>
Table grid_table(const Findings& findings, std::size_t platform, Cell cell) {
  const Axis& axis = findings.scenario.axis;
  const Panel& panel = findings.panels[platform];
  Table table = {{axis.label()}};
  for (std::size_t variant = 0; variant < panel.size(); ++variant) table[0].push_back(fmt::format("({})", variant + 1));
  for (const double x : axis.grid()) {
    std::vector<std::string>& row = table.emplace_back(1, axis.format(x));
    for (const Curve& curve : panel) row.push_back(curve.at(x).time ? cell(x, curve.at(x)) : "impossible");
  }
  return table;
}

}  // namespace

Table time_table(const Findings& findings, std::size_t platform) {
  return grid_table(findings, platform, [&](double x, const Measurement& own) {
    const bool is_beaten = std::ranges::any_of(findings.panels[platform], [&](const Curve& other) {
      return other.at(x).time.value_or(Time::never()) < *own.time;
    });
    return (is_beaten ? "" : "*") + format_time(*own.time);
  });
}

Table memory_table(const Findings& findings, std::size_t platform) {
  bool is_needed = false;
  Table table = grid_table(findings, platform, [&](double x, const Measurement& own) {
    is_needed = is_needed || std::ranges::any_of(findings.panels[platform], [&](const Curve& other) {
                  return other.at(x).time && other.at(x).extra_buffer_bytes != own.extra_buffer_bytes;
                });
    return format_quantity(static_cast<double>(own.extra_buffer_bytes), Unit::bytes);
  });
  return is_needed ? table : Table();
}

std::string column_key(const Scenario& scenario, std::size_t variant) {
  const Variant& shown = scenario.variants[variant];
  return fmt::format("({}) {}{}", variant + 1, shown.name, shown.is_baseline ? " [baseline]" : "");
}

std::string to_text(const Table& table, bool align_right) {
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = on_one_line(row[column]);
      line +=
          align_right ? fmt::format("  {:>{}}", cell, widths[column]) : fmt::format("  {:<{}}", cell, widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace breakeven

#include "study/report.hpp"

#include <fmt/core.h>

#include <cctype>

#include "study/table.hpp"
#include "study/version.hpp"

namespace breakeven {
namespace {

constexpr std::string_view style = R"(
body { font: 16px/1.45 system-ui, sans-serif; max-width: 64rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }
img { width: 100% }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: 0.9em; overflow-wrap: normal }
th, td { padding: 0.15em 0.7em; border-bottom: 1px solid #ccc; text-align: left; vertical-align: top }
.figures th, .figures td { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    html += std::string_view("<>&\"'").find(letter) == std::string_view::npos ? std::string(1, letter)
                                                                              : fmt::format("&#{};", int{letter});
  }
  return html;
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

/// As an image, the plot cannot run a script or reach the page, whatever its labels hold.
std::string image(std::string_view svg) {
  std::string address = "data:image/svg+xml,";
  for (const unsigned char letter : svg) {
    const bool is_plain = std::isalnum(letter) != 0 ||
                          std::string_view(" .,=/-():").find(static_cast<char>(letter)) != std::string_view::npos;
    address += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return fmt::format("<img alt=\"The time of each variant; the tables below give the figures\" src=\"{}\">\n", address);
}

std::string table_html(const Table& table, std::string_view kind) {
  std::string html = fmt::format("<div class=\"table {}\"><table>\n", kind);
  for (const auto& row : table) {
    html += "<tr>";
    for (const std::string& cell : row) html += element(&row == table.data() ? "th" : "td", cell);
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string platform_section(const Findings& findings, std::size_t index) {
  const Setup& platform = findings.scenario.platforms[index];
  std::string html = element("h2", platform.title()) + element("p", platform.case_overrides.to_string()) +
                     element("h3", "Time (* is the fastest)") + table_html(time_table(findings, index), "figures");
  if (const Table memory = memory_table(findings, index); !memory.empty()) {
    html += element("h3", "Extra buffer memory of a rank") + table_html(memory, "figures");
  }
  Table assumed = {{"Parameter", "Value", "Why"}};
  for (const auto& [path, value] : platform.settings.values()) {
    if (platform.assumes(path))
      assumed.push_back(
          {path, value.to_text(), platform.sources.contains(path) ? platform.sources.at(path) : "no source given"});
  }
  return assumed.size() == 1 ? html : html + element("h3", "Assumed parameters") + table_html(assumed, "");
}

}  // namespace

std::string report_html(const Findings& findings, const std::vector<std::string>& svg_plots) {
  const Scenario& scenario = findings.scenario;
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" "
      "content=\"width=device-width\">\n{}<style>{}</style>\n",
      element("title", scenario.title), style);
  html += element("h1", scenario.title) + element("p", scenario.description) + "<ul>\n";
  for (const auto& of_platform : findings.sentences) {
    for (const std::string& sentence : of_platform) html += element("li", sentence);
  }
  html += "</ul>\n";
  for (const std::string& svg : svg_plots) html += image(svg);
  html += element("h2", "Variants");
  Table variants = {{"Variant", "Settings"}, {"all", scenario.common.to_string()}};
  for (std::size_t variant = 0; variant < scenario.variants.size(); ++variant) {
    variants.push_back({column_key(scenario, variant), scenario.variants[variant].overrides.to_string()});
  }
  if (!scenario.overrides.values().empty()) variants.push_back({"--set", scenario.overrides.to_string()});
  html += table_html(variants, "");
  for (std::size_t platform = 0; platform < findings.panels.size(); ++platform)
    html += platform_section(findings, platform);
  return html + element("p", fmt::format("Simulated by breakeven {}.", version())) + "</html>\n";
}

}  // namespace breakeven

#include "study/plot.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "sim/errors.hpp"
#include "sim/files.hpp"
#include "sim/process.hpp"
#include "sim/text.hpp"
#include "study/table.hpp"

namespace breakeven {
namespace {

// Baselines are grey. The others take colours of Okabe and Ito's palette that differ in lightness too, and every curve
// has its own symbol, so that nothing rests on colour.
constexpr std::array colours = {"#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7",
                                "#56b4e9", "#332288", "#999933", "#882255"};
constexpr std::array greys = {"#000000", "#777777"};
constexpr std::array filled_symbols = {7, 5, 9, 13, 11, 15, 3, 2, 1};
constexpr std::array open_symbols = {6, 4, 8, 12, 10, 14, 1, 2};

/// In single quotes gnuplot runs no command and expands no macro. It misreads a quote right after the opening one.
std::string literal(std::string_view text) {
  std::string quoted = text.starts_with('\'') ? "' " : "'";
  for (const char letter : on_one_line(text)) quoted += letter == '\'' ? "''" : std::string(1, letter);
  return quoted + "'";
}

std::string shown(double value, Unit unit) {
  std::string text = format_quantity(value, unit);
  return text.ends_with(" us") ? text.replace(text.size() - 2, 1, "\u00b5") : text;
}

/// At most `most` round values from `low` to `high`.
std::vector<double> round_values(double low, double high, bool logarithmic, bool binary, std::size_t most) {
  std::vector<double> values;
  const auto collect = [&](double base, int stride, std::initializer_list<double> factors) {
    values.clear();
    for (auto power = static_cast<int>(std::floor(std::log(low) / std::log(base) / stride)) * stride;
         std::pow(base, power) <= high * 1.001; power += stride) {
      for (const double factor : factors) values.push_back(factor * std::pow(base, power));
    }
    std::erase_if(values, [&](double value) { return value < low * 0.999 || value > high * 1.001; });
    return values.size() <= most;
  };
  if (logarithmic && high >= 4 * low) {
    if (!binary && collect(10, 1, {1, 2, 5})) return values;
    for (int stride = 1; !collect(binary ? 2 : 10, stride, {1});) ++stride;
    return values;
  }
  const double rough = (high - low) / static_cast<double>(most - 1);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = binary ? std::max(1.0, std::exp2(std::ceil(std::log2(rough))))
                             : decade * (rough <= 2 * decade   ? 2
                                         : rough <= 5 * decade ? 5
                                                               : 10);
  for (auto i = std::llround(std::ceil(low / step - 1e-9)); static_cast<double>(i) * step <= high + step * 1e-9; ++i)
    values.push_back(static_cast<double>(i) * step);
  return values;
}

std::string axis_commands(char name, double low, double high, bool logarithmic, Unit unit, bool binary) {
  if (high <= low)
    std::tie(low, high) = low > 0 ? std::pair(low / 2, 2 * low) : std::pair(0.0, unit == Unit::seconds ? 1e-6 : 1.0);
  std::vector<std::string> ticks;
  for (const double value : round_values(low, high, logarithmic, binary, name == 'x' ? 7 : 10)) {
    ticks.push_back(fmt::format("{} {:.17e}", literal(shown(value, unit)), value));
  }
  return fmt::format("{0}set logscale {1}\nset {1}range [{2:e}:{3:e}]\nset {1}tics ({4}) nomirror\n",
                     logarithmic ? "" : "un", name, low, high, join(ticks, ", "));
}

class Script {
 public:
  /// A relative plot shows each time over the baseline's, which sets apart curves that lie close together.
  Script(const Findings& findings, bool relative)
      : findings_(findings), scenario_(findings.scenario), relative_(relative) {}

  std::string stem() const { return relative_ ? "relative" : "plot"; }

  std::string text() const {
    const std::size_t panels = findings_.panels.size();
    const std::size_t columns = panels == 1 ? 1 : 2;
    const std::size_t rows = (panels + columns - 1) / columns;
    const std::size_t width = panels == 1 ? 800 : 1240;
    const std::size_t height = 30 + rows * (430 + 21 * scenario_.variants.size());
    std::string script =
        fmt::format(R"(# Restyle as you like, then run `gnuplot {7}.gp` in this folder.
if (!exists('stem')) stem = '{7}'
set encoding utf8
set datafile separator comma
set border 3
set grid linecolor '#dddddd' linetype 1
set key bmargin left vertical maxcolumns 1 Left reverse samplen 4
set bmargin {6}
set xlabel {2}
set ylabel '{8}'
set rmargin 6
do for [format in 'svg pdf png'] {{
if (format eq 'svg') {{ set terminal svg size {0},{1} dynamic noenhanced font 'DejaVu Sans,13' background '#ffffff' }}
if (format eq 'pdf') {{ set terminal pdfcairo size {0}/100.0,{1}/100.0 noenhanced font 'DejaVu Sans,12' pointscale 0.6 }}
if (format eq 'png') {{ set terminal pngcairo size {0},{1} noenhanced font 'DejaVu Sans,10' }}
set output stem.'.'.format
set multiplot layout {3},{4} title {5} font ':Bold'
)",
                    width, height, literal(scenario_.axis.label()), rows, columns, literal(scenario_.title),
                    scenario_.variants.size() + 5, stem(), relative_ ? "time / time of the baseline" : "time");
    for (std::size_t platform = 0; platform < panels; ++platform) script += panel(platform);
    return script + "unset multiplot\nunset output\n}\n";
  }

  std::string data() const {
    std::string csv = relative_ ? "series,x,ratio\n" : "series,x,time_s\n";
    const std::size_t variants = scenario_.variants.size();
    for (std::size_t series = 0; series < findings_.panels.size() * variants; ++series) {
      for (const auto& [x, y] : heights(series / variants, series % variants))
        csv += fmt::format("{},{},{}\n", series, x, y);
    }
    return csv;
  }

 private:
  /// NaN where there is nothing to draw.
  std::map<double, double> heights(std::size_t platform, std::size_t variant) const {
    std::map<double, double> points;
    for (const Standing& at : standings(scenario_, findings_.panels[platform], variant)) {
      const bool is_known =
          relative_ ? at.kind != Standing::Kind::undecided && !at.baseline.is_zero() : at.own != Time::never();
      points[at.x] = is_known ? at.own.seconds() / (relative_ ? at.baseline.seconds() : 1) : NAN;
    }
    return points;
  }

  std::string panel(std::size_t platform) const {
    const Axis& axis = scenario_.axis;
    double least = INFINITY;
    double most = 0;
    for (std::size_t variant = 0; variant < scenario_.variants.size(); ++variant) {
      for (const auto& [x, y] : heights(platform, variant))
        std::tie(least, most) = std::pair(std::fmin(least, y), std::fmax(most, y));
    }
    const bool log_time = least > 0 && most > 4 * least;
    // Room above the curves for the crossovers' labels.
    const double headroom =
        0.07 * static_cast<double>(std::ranges::count(findings_.crossovers, platform, &Crossover::platform) +
                                   std::ranges::count(findings_.limits, platform, &Limit::platform));
    std::string commands =
        fmt::format("\nset title {}\nunset arrow\nunset label\n", literal(scenario_.platforms[platform].title()));
    commands += axis_commands('x', axis.grid().front(), axis.grid().back(), axis.is_logarithmic(), axis.unit(),
                              axis.is_integer() && (axis.is_logarithmic() || axis.unit() == Unit::bytes ||
                                                    axis.grid().back() - axis.grid().front() < 12));
    commands += axis_commands('y',
                              log_time                    ? least / 1.3
                              : relative_ && least < most ? 0.9 * least
                                                          : 0,
                              log_time ? most * std::pow(most / least, headroom) * 1.2 : most * (1.05 + headroom),
                              log_time, relative_ ? Unit::none : Unit::seconds, false);
    commands += markers(platform);
    std::vector<std::string> curves;
    for (std::size_t variant = 0; variant < scenario_.variants.size(); ++variant)
      curves.push_back(curve(platform, variant));
    return commands + "plot " + join(curves, ", \\\n  ") + ", \\\n  NaN notitle\n";
  }

  std::string markers(std::size_t platform) const {
    const Axis& axis = scenario_.axis;
    const double middle = axis.grid()[axis.grid().size() / 2];
    std::string commands;
    int count = 0;
    for (const Crossover& at : findings_.crossovers) {
      if (at.platform != platform) continue;
      const std::string text =
          fmt::format(" ({}) wins {} {} ", at.variant + 1, at.wins_above ? "from" : "up to", shown(at.x, axis.unit()));
      commands += fmt::format(
          "set arrow from {0:e}, graph 0 to {0:e}, graph 1 nohead dashtype 3 linewidth 1.5 linecolor '{1}'\n"
          "set label '' at {0:e}, {2:e} point pointtype 6 pointsize 2.5 linewidth 2 linecolor '{1}' front\n"
          "set label {3} at {0:e}, graph {4:.3f} {5} front\n",
          at.x, colour(at.variant), relative_ ? 1 : at.time.seconds(), literal(text), 0.97 - 0.055 * (count++ % 16),
          at.x > middle ? "right" : "left");
    }
    for (const Limit& at : findings_.limits) {
      if (at.platform != platform) continue;
      const double x = at.possible_above ? at.low : at.high;
      const std::string text = fmt::format(" ({}) is impossible {} {} ", at.variant + 1,
                                           at.possible_above ? "up to" : "from", shown(x, axis.unit()));
      commands += fmt::format(
          "set arrow from {0:e}, graph 0 to {0:e}, graph 1 nohead dashtype 4 linecolor '{1}'\n"
          "set label {2} at {0:e}, graph {3:.3f} {4} front\n",
          x, colour(at.variant), literal(text), 0.97 - 0.055 * (count++ % 16), x > middle ? "right" : "left");
    }
    return commands;
  }

  /// The variant's place among the baselines, or among the others.
  std::size_t place_of(std::size_t variant) const {
    const auto& all = scenario_.variants;
    return std::ranges::count(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(variant), all[variant].is_baseline,
                              &Variant::is_baseline);
  }

  const char* colour(std::size_t variant) const {
    return scenario_.variants[variant].is_baseline ? greys[place_of(variant) % greys.size()]
                                                   : colours[place_of(variant) % colours.size()];
  }

  std::string curve(std::size_t platform, std::size_t variant) const {
    const bool baseline = scenario_.variants[variant].is_baseline;
    const std::size_t place = place_of(variant);
    const bool runs =
        std::ranges::any_of(heights(platform, variant), [](const auto& point) { return std::isfinite(point.second); });
    const std::string source = runs ? fmt::format("'{}.csv' skip 1 using 2:($1 == {} ? $3 : NaN)", stem(),
                                                  platform * scenario_.variants.size() + variant)
                                    : "keyentry";
    return fmt::format(
        "{} with linespoints linecolor '{}' linewidth {} dashtype {} pointtype {} pointsize 0.9 title {}", source,
        colour(variant), baseline ? 1.3 : 2.2, baseline ? 2 : 1,
        baseline ? open_symbols[place % open_symbols.size()] : filled_symbols[place % filled_symbols.size()],
        literal(column_key(scenario_, variant) + (runs        ? ""
                                                  : relative_ ? ": no ratio"
                                                              : ": impossible")));
  }

  const Findings& findings_;
  const Scenario& scenario_;
  bool relative_;
};

bool run_gnuplot(const std::string& folder, const std::string& script, const std::string& stem) {
  try {
    return Child({"gnuplot", "-e", "stem='" + stem + "'", script}, {.folder = folder}).wait() == 0;
  } catch (const InputError&) {
    return false;
  }
}

bool draw(const Script& script, const std::string& folder) {
  write_file_atomically(fmt::format("{}/{}.csv", folder, script.stem()), script.data());
  write_file_atomically(fmt::format("{}/{}.gp", folder, script.stem()), script.text());
  const std::string draft = fmt::format("draft-{}", getpid());
  const bool drawn = run_gnuplot(folder, script.stem() + ".gp", draft);
  for (const char* format : {"svg", "pdf", "png"}) {
    const std::filesystem::path from = fmt::format("{}/{}.{}", folder, draft, format);
    const std::filesystem::path to = fmt::format("{}/{}.{}", folder, script.stem(), format);
    if (drawn) {
      std::filesystem::rename(from, to);
    } else {
      // An earlier run's plot must not stand beside these results.
      std::filesystem::remove(from);
      std::filesystem::remove(to);
    }
  }
  return drawn;
}

}  // namespace

std::string draw_plots(const Findings& findings, const std::string& folder) {
  const bool times_drawn = draw(Script(findings, false), folder);
  const bool ratios_drawn = draw(Script(findings, true), folder);
  return times_drawn && ratios_drawn
             ? ""
             : fmt::format("no plots: gnuplot is missing or failed. Install it, and run `gnuplot plot.gp` in {}",
                           folder);
}

}  // namespace breakeven

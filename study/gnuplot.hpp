#pragma once

#include <array>
#include <string>
#include <string_view>

#include "sim/units.hpp"
#include "study/scenario.hpp"

namespace breakeven {

/// One picture: a script and its data, which stay beside it for the user to restyle.
struct Plot {
  std::string stem;
  std::string description;
  std::size_t width;
  std::size_t height;
  std::string commands;  ///< Its data is in STEM.csv.
  std::string csv;
};

/// Writes STEM.gp and STEM.csv, and has gnuplot draw STEM.svg, STEM.pdf and STEM.png. Returns whether it did.
bool draw(const Plot& plot, const std::string& folder);
/// An earlier run's plot must not stand beside these results.
void remove_plot(const std::string& stem, const std::string& folder);

/// Users' text, as a string in which gnuplot runs no command and expands no macro.
std::string literal(std::string_view text);
/// Cut after `most` bytes.
std::string clipped(const std::string& text, std::size_t most);
std::string shown(double value, Unit unit);
/// Range, scale and ticks of the axis 'x' or 'y'. `binary` asks for ticks at powers of 2.
std::string axis_commands(char name, double low, double high, bool logarithmic, Unit unit, bool binary);
std::string axis_commands(char name, const Axis& axis);

/// Okabe and Ito's palette and a few more, which differ in lightness too.
inline constexpr std::array colours = {"#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7",
                                       "#56b4e9", "#332288", "#999933", "#882255"};
/// The variant's place among the baselines, or among the others.
std::size_t place_of(const Scenario& scenario, std::size_t variant);
/// Baselines are grey.
const char* colour_of(const Scenario& scenario, std::size_t variant);

}  // namespace breakeven

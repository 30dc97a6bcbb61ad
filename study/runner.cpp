#include "study/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/cpu/noise.hpp"
#include "sim/text.hpp"

namespace breakeven {

namespace {

/// The run with the median time stands for all. If any has no time, that one does.
Measurement summed_up(std::vector<Measurement> repeats) {
  std::ranges::stable_sort(repeats, {}, &Measurement::time);
  if (!repeats.front().time) return repeats.front();
  Measurement median = repeats[(repeats.size() - 1) / 2];
  median.least = *repeats[repeats.size() / 10].time;
  median.most = *repeats[repeats.size() - 1 - repeats.size() / 10].time;
  return median;
}

}  // namespace

const Measurement* Runner::at(const Setup& setup, std::size_t variant, double x, bool with_critical_path) {
  const auto [entry, is_new] = points_.try_emplace({&setup, variant, x, with_critical_path});
  if (is_new) wanted_.push_back(entry->first);
  return entry->second ? &*entry->second : nullptr;
}

void Runner::complete(const std::function<void()>& search) {
  for (search(); !wanted_.empty(); search()) measure_wanted();
}

Settings Runner::settings_of(const Point& point, int repeat) const {
  Settings settings = scenario.settings_at(*point.setup, scenario.variants[point.variant], point.x);
  if (repeat > 0) settings.set(noise_seed.path(), Value::of_integer((noise_seed(settings) + repeat) % INT32_MAX));
  if (point.with_critical_path) settings.set("output.critical_path", Value::of_bool(true));
  return settings;
}

void Runner::measure_wanted() {
  std::vector<std::string> files;
  std::vector<std::string> missing;
  std::vector<std::pair<Point, int>> runs;
  for (const Point& point : wanted_) {
    for (int repeat = 0; repeat < scenario.repeats; ++repeat) {
      const std::string& file = files.emplace_back(cache_.file_for(settings_of(point, repeat)));
      if (runs_.contains(file)) continue;
      const std::optional<Measurement> cached = options_.reuses ? read_measurement(file) : std::nullopt;
      runs_[file] = cached.value_or(Measurement());
      if (cached && !cached->died) continue;
      missing.push_back(file);
      runs.emplace_back(point, repeat);
    }
  }
  const std::size_t planned = simulated_ + missing.size();
  measure_all(
      missing, [&](std::size_t run) { return settings_of(runs[run].first, runs[run].second); }, options_.workers,
      [&](std::size_t run, const Measurement& measured) {
        runs_[missing[run]] = measured;
        options_.progress(++simulated_, planned);
      });

  auto file = files.begin();
  for (const Point& point : std::exchange(wanted_, {})) {
    std::vector<Measurement> repeats;
    while (std::ssize(repeats) < scenario.repeats) repeats.push_back(runs_.at(*file++));
    const Measurement& all = points_[point].emplace(summed_up(std::move(repeats)));
    if (!all.died) continue;
    failures_.push_back(fmt::format("On {}, \"{}\" has no result when {} is {}: {}.", point.setup->title(),
                                    scenario.variants[point.variant].name, scenario.axis.label(),
                                    scenario.axis.format(point.x), all.reason));
  }
}

std::map<std::string, Input> Runner::inputs() {
  std::map<std::string, Input> all;
  for (const Setup& setup : scenario.platforms) {
    for (const Variant& variant : scenario.variants) {
      for (const Input& input : cache_.inputs_of(scenario.settings_at(setup, variant, scenario.axis.grid()[0])))
        all.emplace(input.path, input);
    }
  }
  return all;
}

}  // namespace breakeven

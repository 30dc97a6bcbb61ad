#include "study/sweep.hpp"

#include <algorithm>
#include <set>

namespace breakeven {
namespace {

struct Point {
  std::size_t platform;
  double x;
  std::size_t variant;

  bool operator<(const Point& other) const {
    return std::tie(platform, x, variant) < std::tie(other.platform, other.x, other.variant);
  }
};

/// The points that would narrow a panel's open brackets.
void plan_refinement(const Scenario& scenario, const Panel& panel, std::size_t platform, std::set<Point>& wanted) {
  // A variant is judged against all baselines, so those are always simulated with it.
  const auto bisect = [&](std::size_t variant, double low, double high, bool exactly) {
    const auto middle = scenario.axis.between(low, high, exactly);
    for (std::size_t each = 0; middle && each < panel.size(); ++each) {
      const bool is_needed = each == variant || scenario.variants[each].is_baseline;
      if (is_needed && !panel[each].contains(*middle)) wanted.insert({platform, *middle, each});
    }
  };
  for (std::size_t variant = 0; variant < panel.size(); ++variant) {
    const Curve& curve = panel[variant];
    for (auto low = curve.begin(), high = std::next(low); high != curve.end(); low = high++) {
      if (low->second.time.has_value() != high->second.time.has_value()) bisect(variant, low->first, high->first, true);
    }
    if (scenario.variants[variant].is_baseline) continue;
    const std::vector<Standing> all = standings(scenario, panel, variant);
    for (std::size_t i = 1; i < all.size(); ++i) {
      using enum Standing::Kind;
      const bool decided = all[i - 1].kind != undecided && all[i].kind != undecided;
      if (decided && (all[i - 1].kind == wins) != (all[i].kind == wins)) bisect(variant, all[i - 1].x, all[i].x, false);
    }
  }
}

}  // namespace

std::vector<Standing> standings(const Scenario& scenario, const Panel& panel, std::size_t variant) {
  using enum Standing::Kind;
  std::vector<Standing> all;
  for (const auto& [x, own] : panel[variant]) {
    Time best = Time::never();
    for (std::size_t each = 0; each < panel.size(); ++each) {
      if (scenario.variants[each].is_baseline) best = std::min(best, panel[each].at(x).time.value_or(Time::never()));
    }
    const Time time = own.time.value_or(Time::never());
    const bool decided = own.time && best != Time::never();
    all.push_back({x, !decided ? undecided : time < best ? wins : time == best ? ties : loses, time, best});
  }
  return all;
}

std::vector<Panel> sweep(const Scenario& scenario, int jobs, const ShowProgress& progress) {
  std::vector<Panel> panels(scenario.platforms.size(), Panel(scenario.variants.size()));
  std::set<Point> wanted;
  for (std::size_t platform = 0; platform < panels.size(); ++platform) {
    for (const double x : scenario.axis.grid()) {
      for (std::size_t variant = 0; variant < scenario.variants.size(); ++variant)
        wanted.insert({platform, x, variant});
    }
  }
  for (std::size_t done = 0; !wanted.empty();) {
    const std::vector<Point> batch(wanted.begin(), wanted.end());
    const std::size_t planned = done + batch.size();
    progress(done, planned);
    const auto settings_of = [&](std::size_t i) {
      return scenario.settings_at(scenario.platforms[batch[i].platform], scenario.variants[batch[i].variant],
                                  batch[i].x);
    };
    measure_all(batch.size(), jobs, settings_of, [&](std::size_t i, const Measurement& measurement) {
      panels[batch[i].platform][batch[i].variant][batch[i].x] = measurement;
      progress(++done, planned);
    });
    wanted.clear();
    for (std::size_t platform = 0; platform < panels.size(); ++platform)
      plan_refinement(scenario, panels[platform], platform, wanted);
  }
  return panels;
}

}  // namespace breakeven

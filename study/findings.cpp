#include "study/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace breakeven {
namespace {

using enum Standing::Kind;

double seconds_saved(const Standing& standing) { return (standing.baseline - standing.own).seconds(); }

double ratio_of(const Standing& standing) {
  return standing.own == standing.baseline ? 1 : standing.own.seconds() / standing.baseline.seconds();
}

/// Reads one variant's curve on one platform.
class Reader {
 public:
  Reader(Findings& findings, std::size_t platform, std::size_t variant)
      : findings_(findings),
        scenario_(findings.scenario),
        axis_(scenario_.axis),
        platform_(platform),
        variant_(variant) {}

  void compare_with_baseline() {
    std::vector<Standing> all = standings(scenario_, findings_.panels[platform_], variant_);
    const std::size_t before = findings_.crossovers.size();
    for (std::size_t i = 1; i < all.size(); ++i) {
      const bool decided = all[i - 1].kind != undecided && all[i].kind != undecided;
      if (decided && (all[i - 1].kind == wins) != (all[i].kind == wins) && !only_touches(all, i))
        add_crossover(all[i - 1], all[i]);
    }
    const auto found = std::span(findings_.crossovers).subspan(before);
    for (const Crossover& at : found) {
      if (found.size() == 1) {
        say(fmt::format("beats {} {}.", opponent(), range_phrase(at.x, at.wins_above, axis_.is_integer())));
      } else {
        say(fmt::format("{} {} when {} {} {}.", at.wins_above ? "starts to beat" : "stops beating", opponent(),
                        axis_.label(), at.wins_above ? "reaches" : "passes", axis_.format(at.x)));
      }
    }
    if (!found.empty()) return;
    const bool is_alone =
        std::ranges::any_of(all, [](const Standing& at) { return at.kind == undecided && at.own != Time::never(); });
    std::erase_if(all, [](const Standing& at) { return at.kind == undecided; });
    if (!all.empty()) sum_up(all, is_alone);
    if (all.empty() && is_alone) say("has nothing to beat: no baseline can run where it can.");
  }

  void find_limits() {
    const Curve& curve = findings_.panels[platform_][variant_];
    if (std::ranges::none_of(curve, [](const auto& point) { return point.second.time.has_value(); })) {
      return say(fmt::format("is impossible in this range: {}", curve.begin()->second.reason));
    }
    for (auto low = curve.begin(), high = std::next(low); high != curve.end(); low = high++) {
      const bool above = high->second.time.has_value();
      if (low->second.time.has_value() == above) continue;
      const auto& [x, failed] = above ? *low : *high;
      findings_.limits.push_back({platform_, variant_, low->first, high->first, above, failed.reason});
      const std::string exactly = axis_.is_integer() && axis_.format(x) != fmt::format("{:.0f}", x) && x > 9999
                                      ? fmt::format(" (exactly {:.0f})", x)
                                      : "";
      say(fmt::format("is impossible {}{}: {}", range_phrase(x, !above, true), exactly, failed.reason));
    }
  }

 private:
  /// Whether the change at `i` is one edge of a tie with wins on both sides.
  static bool only_touches(const std::vector<Standing>& all, std::size_t i) {
    std::size_t left = i - 1;
    std::size_t right = i;
    while (left > 0 && all[left].kind == ties) --left;
    while (right + 1 < all.size() && all[right].kind == ties) ++right;
    return all[left].kind == wins && all[right].kind == wins;
  }

  void add_crossover(const Standing& low, const Standing& high) {
    const bool above = high.kind == wins;
    const Standing& winning = above ? high : low;
    const double share = seconds_saved(low) / (seconds_saved(low) - seconds_saved(high));
    const double x = axis_.is_integer() ? winning.x : axis_.snap(low.x + share * (high.x - low.x));
    findings_.crossovers.push_back({platform_, variant_, x, low.x, high.x, above, winning.own});
  }

  void sum_up(const std::vector<Standing>& all, bool is_alone) {
    const auto [best, worst] = std::ranges::minmax(all, {}, ratio_of);
    const std::string least = fmt::format("{:.3g}", ratio_of(best));
    const std::string most = fmt::format("{:.3g}", ratio_of(worst));
    const double apart = std::max(std::abs(ratio_of(best) - 1), std::abs(ratio_of(worst) - 1));
    const std::string cost = least == "1" && most == "1"
                                 ? fmt::format("it differs from {} by at most {:.2g}%.", opponent(), 100 * apart)
                                 : fmt::format("it takes {} times as long as {}.",
                                               least == most ? least : least + " to " + most, opponent());
    const std::string_view where = is_alone ? "where a baseline can run" : "in this range";
    if (best.kind == ties && worst.kind == ties)
      return say(fmt::format("never wins {}: it ties with {}.", where, opponent()));
    if (best.kind != wins) return say(fmt::format("never wins {}: {}", where, cost));
    say(fmt::format("{} {}: {}",
                    worst.kind == wins   ? "wins everywhere"
                    : worst.kind == ties ? "never loses"
                                         : "wins in places",
                    where, cost));
  }

  std::string range_phrase(double x, bool above, bool inclusive) const {
    if (inclusive) return fmt::format("when {} is {} or {}", axis_.label(), axis_.format(x), above ? "more" : "less");
    return fmt::format("when {} is {} {}", axis_.label(), above ? "above" : "below", axis_.format(x));
  }

  std::string opponent() const {
    return scenario_.against == "best baseline" ? "the best baseline" : fmt::format("\"{}\"", scenario_.against);
  }

  void say(std::string_view predicate) {
    findings_.sentences[platform_].push_back(fmt::format("On {}, \"{}\" {}", scenario_.platforms[platform_].title(),
                                                         scenario_.variants[variant_].name, predicate));
  }

  Findings& findings_;
  const Scenario& scenario_;
  const Axis& axis_;
  std::size_t platform_;
  std::size_t variant_;
};

}  // namespace

Findings::Findings(const Scenario& asked, std::vector<Panel> simulated)
    : scenario(asked), panels(std::move(simulated)), sentences(panels.size()) {
  for (std::size_t platform = 0; platform < panels.size(); ++platform) {
    for (std::size_t variant = 0; variant < scenario.variants.size(); ++variant) {
      if (!scenario.variants[variant].is_baseline) Reader(*this, platform, variant).compare_with_baseline();
    }
    for (std::size_t variant = 0; variant < scenario.variants.size(); ++variant)
      Reader(*this, platform, variant).find_limits();
  }
}

}  // namespace breakeven

// Each window that has accumulates gets the tightest hints that they obey.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mpi_frontend/check/happens_before.hpp"
#include "mpi_frontend/op/keys.hpp"
#include "mpi_frontend/rewrite/edits.hpp"
#include "mpi_frontend/rma/access.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

class HintSurvey final : public Survey, HappensBefore {
 public:
  HintSurvey(int ranks, Names& names, HintsWanted wanted)
      : HappensBefore(ranks), names_(names), wanted_(wanted), places_(ranks) {}

  Watcher& watcher() override { return *this; }

  std::int64_t add_to(Edits& edits) override {
    std::int64_t changed = 0;
    for (const auto& [context, use] : windows_) {
      const std::vector<std::int64_t> hints = hints_for(use);
      for (std::size_t each = 0; each < use.creations.size() && !hints.empty(); ++each, ++changed) {
        edits[use.creations[each].first][use.creations[each].second] = {Edit::Kind::add_hints, hints};
      }
    }
    return changed;
  }

 private:
  struct Use {
    std::vector<std::pair<int, std::int64_t>> creations;  // Rank and place.
    std::set<std::string> operators;
    std::set<std::string> types;
    std::set<std::pair<Operator, Operator>> concurrent;
  };

  void after(Rank& self, const Op& op) override {
    HappensBefore::after(self, op);
    const std::int64_t place = places_[self.id]++;
    if (op.has(key::win) && op.site.spec->takes(key::comm))
      windows_[Win(self, op[key::win]).window.comm->context()].creations.emplace_back(self.id, place);
  }

  void on_access(const Win& win, const Access& access) override {
    if (!access.atomic) return;
    HappensBefore::on_access(win, access);
    Use& use = windows_[win.window.comm->context()];
    use.operators.emplace(name_of(access.operation));
    use.types.emplace(name_of(*access.at_target.type()->element()));
  }

  void on_touch(Rank& /*self*/, const Buffer& /*buffer*/, bool /*writes*/) override {}

  void on_race(const LoggedAccess& earlier, const LoggedAccess& later) override {
    windows_[later.window].concurrent.emplace(earlier.operation, later.operation);
  }

  std::vector<std::int64_t> hints_for(const Use& use) const {
    std::vector<std::int64_t> hints;
    if (use.operators.empty()) return hints;
    const auto add = [&](const char* key, std::string_view value) {
      hints.insert(hints.end(), {number_of(names_.intern(key)), number_of(names_.intern(value))});
    };
    for (const Hints::Mix mix : {Hints::Mix::same_op, Hints::Mix::same_op_no_op, Hints::Mix::same_op_no_op_replace}) {
      Hints tried;
      tried.mix = mix;
      if (!wanted_.accumulate_ops || !std::ranges::all_of(use.concurrent, [&](const auto& pair) {
            return tried.may_meet(pair.first, pair.second);
          }))
        continue;
      add("accumulate_ops", tried.mix_name());
      break;
    }
    if (wanted_.op_list) add("op_list", join({use.operators.begin(), use.operators.end()}, ","));
    if (wanted_.type_list) add("type_list", join({use.types.begin(), use.types.end()}, ","));
    return hints;
  }

  Names& names_;
  HintsWanted wanted_;
  std::vector<std::int64_t> places_;
  std::map<int, Use> windows_;
};

}  // namespace

std::unique_ptr<Survey> survey_hints(int ranks, Names& names, HintsWanted wanted) {
  return std::make_unique<HintSurvey>(ranks, names, wanted);
}

}  // namespace breakeven

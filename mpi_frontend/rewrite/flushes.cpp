// win_flush_all on some windows, and then a barrier, becomes one win_allflushall.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mpi_frontend/op/keys.hpp"
#include "mpi_frontend/rewrite/edits.hpp"
#include "mpi_frontend/rma/window.hpp"

namespace breakeven {
namespace {

class FlushSurvey final : public Survey, Watcher {
 public:
  explicit FlushSurvey(int ranks) : ranks_(ranks), edits_(ranks) {}

  Watcher& watcher() override { return *this; }

  std::int64_t add_to(Edits& edits) override {
    for (std::size_t rank = 0; rank < edits.size(); ++rank) edits[rank].merge(edits_[rank]);
    return replaced_;
  }

 private:
  struct Flushed {
    Name name;
    Ref<Communicator> comm;
    std::vector<std::int64_t> places;
  };

  /// What a rank has flushed just before, by the windows' contexts.
  using Flushes = std::map<int, Flushed>;

  struct RankState {
    std::int64_t place = -1;
    Flushes flushes;
  };

  struct Arrival {
    int rank;
    RankState state;
  };

  void before(Rank& self, const Op& op) override {
    RankState& own = ranks_[self.id];
    ++own.place;
    const std::string& name = op.site.spec->name();
    if (name == "win_flush_all") {
      const Win win(self, op[key::win]);
      own.flushes.try_emplace(win.window.comm->context(), Flushed{op[key::win], win.window.comm})
          .first->second.places.push_back(own.place);
      return;
    }
    if (name == "barrier") arrive(self, self.comm(op[key::comm]));
    // Only these cannot tell that the flush comes later.
    if (name != "compute" && name != "mark" && name != "win_sync" && name != "win_flush_local_all") own.flushes.clear();
  }

  void arrive(Rank& self, const Comm& comm) {
    const auto entry = barriers_.try_emplace({comm->context(), comm->calls_made(comm.rank)}).first;
    std::vector<Arrival>& arrivals = entry->second;
    arrivals.push_back({self.id, ranks_[self.id]});
    if (std::ssize(arrivals) < comm->size()) return;

    std::vector<int> common;
    for (const auto& [window, flushed] : arrivals[0].state.flushes) {
      const auto has_it = [&, sought = window](const Arrival& each) { return each.state.flushes.contains(sought); };
      if (flushed.comm->members() == comm->members() && std::ranges::all_of(arrivals, has_it)) common.push_back(window);
    }
    for (std::size_t each = 0; each < arrivals.size() && !common.empty(); ++each, ++replaced_) {
      const auto& [rank, state] = arrivals[each];
      Edit& call = edits_[rank][state.place] = {Edit::Kind::become_allflushall};
      for (const int window : common) {
        call.names.push_back(number_of(state.flushes.at(window).name));
        for (const std::int64_t place : state.flushes.at(window).places) edits_[rank][place] = {Edit::Kind::drop};
      }
    }
    barriers_.erase(entry);
  }

  std::vector<RankState> ranks_;
  std::map<std::pair<int, std::int64_t>, std::vector<Arrival>> barriers_;
  Edits edits_;
  std::int64_t replaced_ = 0;
};

}  // namespace

std::unique_ptr<Survey> survey_flushes(int ranks) { return std::make_unique<FlushSurvey>(ranks); }

}  // namespace breakeven

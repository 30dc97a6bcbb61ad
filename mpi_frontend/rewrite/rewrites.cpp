#include "mpi_frontend/rewrite/rewrites.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "mpi_frontend/op/keys.hpp"
#include "mpi_frontend/rewrite/edits.hpp"
#include "mpi_frontend/rewrite/reducew_baselines.hpp"
#include "mpi_frontend/runtime/world.hpp"
#include "mpi_frontend/trace/trace.hpp"
#include "sim/parameter.hpp"

namespace breakeven {
namespace {

const FlagParameter to_allflushall{
    {"rewrite.allflushall", "false",
     "In a trace, a barrier and the win_flush_all calls just before it become one win_allflushall, over those windows "
     "that all of the barrier's ranks flush and share."}};
const ChoiceParameter<HintsWanted> to_hints{{"rewrite.hints", "none",
                                             "In a trace, windows get the tightest hints that their accumulates obey: "
                                             "accumulate_ops alone, or with op_list, with type_list, or with both."},
                                            {{"none", {}},
                                             {"accumulate_ops", {true}},
                                             {"op_list", {true, true}},
                                             {"type_list", {true, false, true}},
                                             {"tightest", {true, true, true}}}};

class EditedStream final : public OpStream {
 public:
  EditedStream(std::unique_ptr<OpStream> original, const std::map<std::int64_t, Edit>& edits)
      : original_(std::move(original)), next_(edits.begin()), end_(edits.end()) {}

  const Op* next(const Outcome& previous) override {
    for (;;) {
      const Op* op = original_->next(previous);
      if (op == nullptr || next_ == end_ || next_->first != place_++) return op;
      const Edit& edit = next_++->second;
      if (edit.kind == Edit::Kind::drop) continue;
      if (edit.kind == Edit::Kind::become_allflushall) {
        changed_.reset({&op_named("win_allflushall"), op->site.line, op->site.file});
        return &changed_.set(key::win, static_cast<Name>(edit.names[0])).set(key::wins, List(edit.names).subspan(1));
      }
      std::vector<std::int64_t> hints((*op)[key::info].begin(), (*op)[key::info].end());
      hints.insert(hints.end(), edit.names.begin(), edit.names.end());
      return &(changed_ = *op).set(key::info, hints);
    }
  }

 private:
  std::unique_ptr<OpStream> original_;
  std::map<std::int64_t, Edit>::const_iterator next_;
  std::map<std::int64_t, Edit>::const_iterator end_;
  std::int64_t place_ = 0;
  Op changed_;
};

class Rewritten final : public Workload {
 public:
  Rewritten(Trace& trace, const Settings& settings) : trace_(trace), edits_(trace.ranks()) {
    std::map<std::string_view, std::unique_ptr<Survey>> surveys;
    if (to_allflushall(settings)) surveys[to_allflushall.path()] = survey_flushes(ranks());
    if (to_hints(settings).accumulate_ops)
      surveys[to_hints.path()] = survey_hints(ranks(), trace.names, to_hints(settings));
    Settings plain = settings;
    plain.take_prefixed("rewrite.");
    const auto world = std::make_unique<World>(plain, trace);
    for (const auto& [path, survey] : surveys) world->watchers.push_back(&survey->watcher());
    if (needs_paddings(settings)) world->watchers.push_back(&paddings_);
    world->run();
    for (const auto& [path, survey] : surveys) counts_[std::string(path)] = survey->add_to(edits_);
    // What the surveys hold refers to the world.
    surveys.clear();
    names = trace.names;
  }

  int ranks() const override { return trace_.ranks(); }
  std::unique_ptr<OpStream> open(int rank) override {
    return std::make_unique<EditedStream>(trace_.open(rank), edits_[rank]);
  }
  std::string place_of(const Site& site) const override { return trace_.place_of(site); }
  bool is_cut() const override { return trace_.is_cut(); }

  void join(World& world) override {
    trace_.join(world);
    world.result.rewritten = counts_;
    paddings_.give_to(world);
  }

 private:
  Trace& trace_;
  Edits edits_;
  Paddings paddings_;
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace

std::unique_ptr<Workload> rewritten(Trace* trace, const Settings& settings) {
  if (!to_allflushall(settings) && !to_hints(settings).accumulate_ops && !needs_paddings(settings)) return nullptr;
  if (trace == nullptr)
    throw Impossible("rewrite.allflushall, rewrite.hints and rewrite.neighbor_reducew=reducev need a trace");
  return std::make_unique<Rewritten>(*trace, settings);
}

}  // namespace breakeven

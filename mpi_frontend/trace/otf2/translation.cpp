// From an OTF2 archive's records to ops.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "mpi_frontend/op/keys.hpp"
#include "mpi_frontend/trace/formats.hpp"
#include "mpi_frontend/trace/otf2/collectives.hpp"
#include "mpi_frontend/trace/otf2/windows.hpp"
#include "sim/errors.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

using enum Record::Kind;

/// What is the same for all ranks. The first of two passes over the events only fills this in.
struct Common {
  const Archive& archive;
  Trace& trace;
  std::map<std::uint32_t, Name> comms;
  CollectiveSizes collectives;
  std::int64_t longest_access = 1;
  bool is_learning = true;
};

class RankRecords {
 public:
  RankRecords(Common& common, int rank) : common_(common), rank_(rank) {}
  int rank() const { return rank_; }

  void take(const Record& record) {
    position_ = record.position;
    if (record.kind == enter || record.kind == leave) return take_region(record);
    if (std::max(record.sent, record.received) >> 56U != 0) throw InputError("a size is past the limit of 2^56 bytes");
    const bool stands_alone = call_.empty();
    if (stands_alone) begin_call("", record.time);
    has_records_ = true;
    if (call_ != "init" && call_ != "init_thread" && call_ != "finalize")
      record.kind >= win_create ? take_rma(record) : take_message(record);
    if (stands_alone) end_call(record.time);
  }

  void finish() {
    end_call(entered_);
    for (Pending& pending : queue_) {
      if (std::exchange(pending.is_open, false))
        assume("a request that never completes is left out, since its arguments come with its completion");
    }
    release();
  }

 private:
  /// An op, or the record that a collective's is to be made of. A request's arguments come when it completes, and until
  /// then all later ops queue behind it.
  struct Pending {
    std::int64_t position;
    std::optional<Op> op;
    std::optional<Record> collective;
    Name request = Name::none;
    bool is_open = false;
  };

  struct Started {
    Name name;
    Pending* pending;
  };

  Name name(std::string_view text) const { return common_.trace.names.intern(text); }
  void assume(std::string_view what) const {
    if (!common_.is_learning) ++common_.trace.assumed[std::string(what)];
  }

  void emit(Op op) {
    queue_.push_back({position_, std::move(op)});
    release();
  }

  Op unsupported(std::string_view why) const {
    Op op = Op("unsupported").set(key::call, name(call_.empty() ? "a record outside any call" : call_));
    return why.empty() ? op : op.set(key::why, name(why));
  }

  Op on_comm(Op op, std::uint32_t comm) const {
    if (common_.comms.contains(comm)) return op.set(key::comm, common_.comms.at(comm));
    Op refused = unsupported("its communicator is an intercommunicator, or is not defined");
    return op.has(key::request) ? refused.set(key::request, op[key::request]) : refused;
  }

  const Archive::Group& group_of(std::uint32_t comm) const {
    return common_.archive.groups.at(common_.archive.group_of_comm.at(comm));
  }

  static int place_in(const Archive::Group& group, std::int64_t rank) {
    if (group.is_self) return 0;
    const auto found = std::ranges::find(group.ranks, rank);
    if (found == group.ranks.end()) throw InputError(fmt::format("rank {} is not in this record's communicator", rank));
    return static_cast<int>(found - group.ranks.begin());
  }

  static int checked(std::uint32_t number) {
    if (number > INT32_MAX) throw InputError(fmt::format("{} is no rank or tag", number));
    return static_cast<int>(number);
  }

  void release() {
    for (; !queue_.empty() && !queue_.front().is_open; queue_.pop_front()) {
      Pending& next = queue_.front();
      if (next.collective) next.op = collective_for(*next.collective, next.request);
      if (!next.op || common_.is_learning) continue;
      next.op->site = {next.op->site.spec, next.position, static_cast<std::uint32_t>(rank_)};
      widen_if_needed(*next.op);
      common_.trace.add(rank_, *next.op);
    }
  }

  std::optional<Op> collective_for(const Record& record, Name request) {
    std::optional<CollectiveSizes::Guess> guess;
    if (common_.comms.contains(record.object)) {
      const Archive::Group& group = group_of(record.object);
      auto& [member, calls] = places_.try_emplace(record.object, -1, 0).first->second;
      if (member < 0) member = place_in(group, rank_);
      const int size = group.is_self ? 1 : static_cast<int>(group.ranks.size());
      CollectiveSizes& sizes = group.is_self ? own_collectives_ : common_.collectives;
      sizes.learn(record, calls, member, size);
      if (!common_.is_learning) guess = sizes.op_for(record, calls, member, size);
      ++calls;
    }
    if (!guess)
      guess = {Op(request == Name::none ? "barrier" : "ibarrier"),
               common_.comms.contains(record.object) ? "a collective of another kind than MPI's costs a barrier" : ""};
    if (!guess->assumed.empty()) assume(guess->assumed);
    if (guess->op.has(key::root)) checked(record.peer);
    if (request != Name::none) guess->op.set(key::request, request);
    return on_comm(guess->op, record.object);
  }

  void take_region(const Record& record) {
    const auto region = common_.archive.regions.find(record.object);
    if (region == common_.archive.regions.end() || !region->second.starts_with("MPI_")) return;
    // Enter and leave need not balance, so no call is taken to be inside another.
    if (!call_.empty()) end_call(record.time);
    if (record.kind == enter) begin_call(to_lower(region->second.substr(4)), record.time);
  }

  void begin_call(std::string call, Time time) {
    call_ = std::move(call);
    entered_ = time;
    has_records_ = false;
    if (call_.starts_with("init")) left_.reset();
    if (is_local()) return;
    if (left_ && time > *left_) emit(Op("compute").set(key::time, time - *left_));
    left_ = time;
  }

  /// A query, whose time is computation.
  bool is_local() const {
    static const std::set<std::string> ops = [] {
      std::set<std::string> names = {"", "init_thread"};
      for (const OpSpec* spec : all_ops()) names.insert(spec->name());
      return names;
    }();
    const bool is_bookkeeping = call_.starts_with("type_") || call_.starts_with("group_") || call_.starts_with("op_") ||
                                call_.ends_with("_group") || call_.ends_with("_mem") || call_.ends_with("pack");
    return is_bookkeeping || (!ops.contains(call_) && !is_unmodelled(call_));
  }

  void end_call(Time time) {
    for (const std::uint32_t window : std::exchange(touched_, {})) windows_.at(window).end_call(call_);
    const bool tests = call_.starts_with("test");
    if (!completed_.empty()) {
      Op op = completed_.size() == 1 && !call_.ends_with("all")
                  ? Op(tests ? "test" : "wait").set(key::request, static_cast<Name>(completed_[0]))
                  : Op(tests ? "testall" : "waitall").set(key::requests, completed_);
      emit(tests ? op.set(key::flag, true) : op);
      for (const std::int64_t done : std::exchange(completed_, {})) spare_names_.push_back(static_cast<Name>(done));
    } else if (tests) {
      emit(Op("test").set(key::request, Name::null).set(key::flag, false));
    } else if (!has_records_ && !is_local()) {
      take_bare_call(time);
    }
    if (!is_local() || has_records_) left_ = time;
    call_.clear();
  }

  void take_bare_call(Time time) {
    if (call_.empty() || call_ == "init" || call_ == "init_thread" || call_ == "finalize" || call_.starts_with("wait"))
      return;
    if (is_unmodelled(call_)) return emit(unsupported(""));
    assume(fmt::format("{} has no arguments that we can use: it takes its recorded time, as computation", call_));
    emit(Op("compute").set(key::time, std::max(time, entered_) - entered_));
  }

  Name fresh_request() {
    if (spare_names_.empty()) return name(fmt::format("r{}", requests_named_++));
    const Name request = spare_names_.back();
    spare_names_.pop_back();
    return request;
  }

  Op message(std::string_view op, const Key<int>& peer, const Record& record, Name request = Name::none) const {
    Op made = Op(op).set(peer, checked(record.peer)).set(key::tag, checked(record.detail)).set(key::count, record.sent);
    return on_comm(request == Name::none ? made : made.set(key::request, request), record.object);
  }

  void take_message(const Record& record) {
    const std::string mode = call_.ends_with("ssend") ? "ssend" : call_.ends_with("bsend") ? "bsend" : "send";
    switch (record.kind) {
      case send:
        if (!call_.starts_with("sendrecv")) return emit(message(mode, key::to, record));
        return emit(
            message("isend", key::to, record, static_cast<Name>(completed_.emplace_back(number_of(fresh_request())))));
      case isend:
        return emit(message("i" + mode, key::to, record, (started_[record.id] = {fresh_request(), nullptr}).name));
      case receive: return emit(message("recv", key::from, record));
      case receive_started:
      case collective_started: {
        Pending& pending =
            queue_.emplace_back(Pending{.position = position_, .request = fresh_request(), .is_open = true});
        started_[record.id] = {pending.request, &pending};
        return;
      }
      case collective: return take_collective(record);
      default: return complete(record);
    }
  }

  void take_collective(const Record& record) {
    // Score-P writes a neighborhood collective as an alltoall, without the neighbors.
    has_records_ = call_.find("neighbor_") == std::string::npos;
    if (!has_records_ || record.detail == OTF2_COLLECTIVE_OP_DESTROY_HANDLE) return;
    if (is_unmodelled(call_)) return emit(unsupported(""));
    if (record.detail == OTF2_COLLECTIVE_OP_CREATE_HANDLE) {
      return emit(
          on_comm(Op(call_.starts_with("comm_split") ? "comm_split" : "comm_dup").set(key::new_name, name("unused")),
                  record.object));
    }
    queue_.push_back({.position = position_, .collective = record});
    release();
  }

  void complete(const Record& record) {
    const auto found = started_.extract(record.id);
    if (found.empty()) return assume("the completion of a request that was never started is left out");
    const auto [request, pending] = found.mapped();
    if (pending != nullptr) {
      if (record.kind == receive_completed) pending->op = message("irecv", key::from, record, request);
      if (record.kind == collective_completed) pending->collective = record;
      pending->is_open = false;
    }
    if (pending == nullptr || pending->op || pending->collective) completed_.push_back(number_of(request));
    release();
  }

  void take_rma(const Record& record) {
    common_.longest_access = std::max<std::int64_t>(common_.longest_access, std::max(record.sent, record.received));
    const auto comm = common_.archive.comm_of_window.find(record.object);
    const bool is_defined = comm != common_.archive.comm_of_window.end() && common_.comms.contains(comm->second);
    if (record.kind == win_create && is_defined) {
      const Name window = name(fmt::format("window {}", record.object));
      windows_.insert_or_assign(record.object,
                                WindowRecords(window, {[this](Op op) { emit(std::move(op)); },
                                                       [this](std::string_view what) { assume(what); }}));
      return emit(
          on_comm(Op("win_create").set(key::win, window).set(key::bytes, common_.longest_access), comm->second));
    }
    if (!windows_.contains(record.object)) return emit(unsupported("the making of its window is not in the trace"));
    if (record.kind >= put && record.kind <= atomic) checked(record.peer);
    std::vector<std::int64_t> group;
    if (record.kind == group_sync && common_.archive.groups.contains(record.peer)) {
      for (const std::int64_t member : common_.archive.groups.at(record.peer).ranks)
        group.push_back(place_in(group_of(comm->second), member));
    }
    touched_.insert(record.object);
    windows_.at(record.object).take(record, call_, group);
  }

  Common& common_;
  int rank_;
  std::int64_t position_ = 0;
  std::string call_;  // Empty outside MPI.
  Time entered_;
  std::optional<Time> left_;
  bool has_records_ = false;
  std::deque<Pending> queue_;
  std::unordered_map<std::uint64_t, Started> started_;
  std::vector<std::int64_t> completed_;
  std::vector<Name> spare_names_;
  std::int64_t requests_named_ = 0;
  std::map<std::uint32_t, std::pair<int, std::int64_t>> places_;  // By communicator: this rank's, and its calls so far.
  CollectiveSizes own_collectives_;
  std::map<std::uint32_t, WindowRecords> windows_;
  std::set<std::uint32_t> touched_;
};

/// All exist from the start. The calls that made them only cost their time.
void define_communicators(Common& common) {
  std::vector<std::int64_t> everyone(common.trace.ranks());
  std::iota(everyone.begin(), everyone.end(), 0);
  bool has_world = false;
  for (const auto& [comm, number] : common.archive.group_of_comm) {
    const Archive::Group& group = common.archive.groups.at(number);
    Name& name = common.comms[comm];
    if (group.is_self || (group.ranks == everyone && !std::exchange(has_world, true))) {
      name = group.is_self ? Name::self : Name::world;
    } else {
      name = common.trace.names.intern(fmt::format("comm {}", comm));
      common.trace.add_for_all(Op("comm_define").set(key::new_name, name).set(key::group, group.ranks));
    }
  }
}

}  // namespace

void read_otf2(const std::string& anchor, Trace& into) {
  const Archive archive(anchor);
  into.set_ranks(static_cast<int>(archive.locations.size()));
  for (const std::uint64_t location : archive.locations)
    into.files.push_back(fmt::format("{} (location {})", anchor, location));
  if (archive.other_threads > 0) into.assumed["threads other than a rank's first are left out"] = archive.other_threads;
  Common common{archive, into};
  define_communicators(common);
  for (const bool is_learning : {true, false}) {
    common.is_learning = is_learning;
    std::optional<RankRecords> records;
    archive.read_events([&](int rank, const Record& record) {
      try {
        if (records && records->rank() != rank) records->finish();
        if (!records || records->rank() != rank) records.emplace(common, rank);
        records->take(record);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}:{}: {}", into.files[rank], record.position, error.what()));
      }
    });
    if (records) records->finish();
  }
}

}  // namespace breakeven

// SimGrid's time-independent traces. The arguments are as src/smpi/internals/smpi_replay.cpp of SimGrid 3.32 reads
// them.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mpi_frontend/op/keys.hpp"
#include "mpi_frontend/trace/formats.hpp"
#include "sim/errors.hpp"
#include "sim/lines.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace breakeven {
namespace {

using Numbers = std::vector<std::int64_t>;

/// SimGrid's datatypes by number. One that we lack has another of its size.
std::optional<Predefined> type_numbered(std::int64_t number) {
  static const std::vector<std::string> names = split(
      "double int char short long float byte long int8 uint8 uint16 uint32 uint64 uint64 long_double wchar bool int8 "
      "int16 int32 int64 uint8 uint16 uint32 uint64 float_complex double_complex long_double_complex aint offset "
      "float_int long_int double_int short_int 2int 2real 2double_precision 2double_precision float float double "
      "long_double float_complex double_complex double_complex int int16 int32 int64 double_complex long_double_int "
      "bool "
      "float_complex double_complex long_double_complex - - packed aint count",
      ' ');
  return number >= 0 && number < std::ssize(names) ? predefined_named(names[number]) : std::nullopt;
}

/// A line's words.
class Action {
 public:
  explicit Action(std::string_view line) : words_(split(on_one_line(line), ' ')) {
    if (words_.size() < 2) throw InputError("expected a rank and an action");
  }

  int rank() const { return static_cast<int>(within(parse_quantity(words_[0], Unit::none), 0, most_ranks - 1)); }
  std::string name() const { return to_lower(words_[1]); }
  std::size_t left() const { return words_.size() - next_; }

  long double real() {
    if (left() == 0) throw InputError(fmt::format("{} needs more than {} arguments", name(), words_.size() - 2));
    return parse_quantity(words_[next_++], Unit::none);
  }
  std::int64_t integer(std::int64_t least = 0) { return within(real(), least, std::int64_t{1} << 56); }
  std::int64_t integer_or(std::int64_t fallback) { return left() == 0 ? fallback : integer(); }
  Numbers integers(int count) {
    Numbers numbers;
    while (std::ssize(numbers) < count) numbers.push_back(integer());
    return numbers;
  }

 private:
  static std::int64_t within(long double number, std::int64_t least, std::int64_t most) {
    if (!(number >= least && number <= most))
      throw InputError(fmt::format("{} is out of range: expected {} to {}", static_cast<double>(number), least, most));
    return std::llround(number);
  }

  std::vector<std::string> words_;
  std::size_t next_ = 2;
};

class Translator {
 public:
  explicit Translator(Trace& trace) : trace_(trace), states_(trace.ranks()) {}

  void translate(Action& action, const Site& site) {
    static const std::map<std::string, void (Translator::*)(Action&)> handlers = {
        {"init", &Translator::init},
        {"finalize", &Translator::wait_for_all},
        {"waitall", &Translator::wait_for_all},
        {"compute", &Translator::compute},
        {"sleep", &Translator::sleep},
        {"send", &Translator::transfer},
        {"isend", &Translator::transfer},
        {"recv", &Translator::transfer},
        {"irecv", &Translator::transfer},
        {"sendrecv", &Translator::exchange},
        {"wait", &Translator::complete},
        {"test", &Translator::complete},
        {"barrier", &Translator::barrier},
        {"bcast", &Translator::broadcast},
        {"reduce", &Translator::reduce},
        {"allreduce", &Translator::reduce},
        {"scan", &Translator::reduce},
        {"exscan", &Translator::reduce},
        {"reducescatter", &Translator::reduce},
        {"alltoall", &Translator::deal},
        {"gather", &Translator::deal},
        {"allgather", &Translator::deal},
        {"scatter", &Translator::deal},
        {"gatherv", &Translator::gather_listed},
        {"allgatherv", &Translator::gather_listed},
        {"scatterv", &Translator::scatter_listed},
        {"alltoallv", &Translator::exchange_listed},
        {"comm_size", nullptr},
        {"location", nullptr},
        {"comm_split", &Translator::ignore_communicator},
        {"comm_dup", &Translator::ignore_communicator}};
    site_ = site;
    rank_ = action.rank();
    if (const auto found = handlers.find(action.name()); found != handlers.end()) {
      if (found->second != nullptr) (this->*found->second)(action);
    } else if (is_unmodelled(action.name()) || std::ranges::count(all_ops(), action.name(), &OpSpec::name) > 0) {
      emit(Op("unsupported")
               .set(key::call, trace_.names.intern(action.name()))
               .set(key::why, trace_.names.intern("SimGrid's replay has no such action")));
    } else {
      std::vector<std::string> known;
      for (const auto& entry : handlers) known.push_back(entry.first);
      throw InputError(unknown_name("action", action.name(), known));
    }
  }

 private:
  struct State {
    Predefined default_type = Predefined::byte;
    std::multimap<std::array<std::int64_t, 3>, Name> requests;  // By sender, receiver and tag.
    std::vector<Name> spare_names;
  };

  State& state() { return states_[rank_]; }

  void emit(Op op) {
    op.site = {op.site.spec, site_.line, site_.file};
    widen_if_needed(op);
    trace_.add(rank_, op);
  }

  Predefined type(Action& action) {
    if (action.left() == 0) return state().default_type;
    const std::int64_t number = action.integer(-1);
    if (const auto known = type_numbered(number)) return *known;
    ++trace_.assumed["a derived datatype, whose size SimGrid does not write, is taken as one byte"];
    return Predefined::byte;
  }

  /// SimGrid compares no type signatures, so whatever is only moved is moved as bytes.
  std::int64_t item_size(Action& action) { return size_of(type(action)); }

  static Numbers in_bytes(Numbers counts, std::int64_t size) {
    for (std::int64_t& count : counts) count *= size;
    return counts;
  }

  int checked_rank(std::int64_t rank) const {
    if (rank < 0 || rank >= trace_.ranks()) {
      throw InputError(
          fmt::format("rank {} is out of range: there are actions of ranks 0 to {}. If each rank has a file, give the "
                      "file that lists them",
                      rank, trace_.ranks() - 1));
    }
    return static_cast<int>(rank);
  }

  int peer(Action& action, bool may_be_any) const {
    const std::int64_t number = action.integer(-666);
    return number == -666 ? proc_null : number == -555 && may_be_any ? any : checked_rank(number);
  }

  static std::int64_t tag(Action& action) { return std::max<std::int64_t>(action.integer(-444), any); }
  int root(Action& action) const { return checked_rank(action.integer_or(0)); }

  void init(Action& action) { state().default_type = action.left() > 0 ? Predefined::float64 : Predefined::byte; }
  void ignore_communicator(Action& /*action*/) {
    ++trace_.assumed["comm_split and comm_dup do nothing, and every call is on the world, as in SimGrid"];
  }
  void barrier(Action& /*action*/) { emit(Op("barrier")); }
  void sleep(Action& action) { emit(Op("compute").set(key::time, to_time(action.real()))); }
  void compute(Action& action) { emit_flops(action.integer()); }
  void emit_flops(std::int64_t flops) {
    if (flops > 0) emit(Op("compute_flops").set(key::flops, flops));
  }

  void transfer(Action& action) {
    const bool sends = action.name().ends_with("send");
    const int other = peer(action, !sends);
    const std::int64_t its_tag = tag(action);
    const std::int64_t count = action.integer(sends ? 0 : -1);
    if (its_tag > INT32_MAX) throw InputError("the tag does not fit an int");
    Op op(action.name());
    op.set(sends ? key::to : key::from, other).set(key::tag, static_cast<int>(its_tag));
    // A receive of unknown size takes what comes.
    op.set(key::count, !sends && count <= 0 ? INT32_MAX : count * item_size(action));
    if (op.site.spec->takes(key::request)) {
      std::vector<Name>& spare = state().spare_names;
      if (spare.empty()) spare.push_back(trace_.names.intern(fmt::format("r{}", state().requests.size())));
      op.set(key::request, spare.back());
      state().requests.emplace(std::array<std::int64_t, 3>{sends ? rank_ : other, sends ? other : rank_, its_tag},
                               spare.back());
      spare.pop_back();
    }
    emit(op);
  }

  void exchange(Action& action) {
    const std::int64_t sent = action.integer();
    const int to = peer(action, false);
    const std::int64_t received = action.integer();
    Op op = Op("sendrecv").set(key::to, to).set(key::from, peer(action, true));
    op.set(key::count, sent * item_size(action));
    emit(op.set(key::result_count, received * item_size(action)));
  }

  void complete(Action& action) {
    const std::array<std::int64_t, 3> sought = {peer(action, true), peer(action, true), tag(action)};
    const auto found = state().requests.lower_bound(sought);
    if (found == state().requests.end() || found->first != sought) {
      ++trace_.assumed["a wait or a test that names no open request does nothing, as in SimGrid"];
      return;
    }
    emit(Op(action.name()).set(key::request, found->second));
    if (action.name() == "test") return;
    state().spare_names.push_back(found->second);
    state().requests.erase(found);
  }

  /// SimGrid does this at a rank's end too.
  void wait_for_all(Action& /*action*/) {
    Numbers names;
    for (const auto& [envelope, name] : std::exchange(state().requests, {})) names.push_back(number_of(name));
    state().spare_names.clear();
    if (!names.empty()) emit(Op("waitall").set(key::requests, names));
  }

  void broadcast(Action& action) {
    const std::int64_t count = action.integer();
    Op op = Op("bcast").set(key::root, root(action));
    emit(op.set(key::count, count * item_size(action)));
  }

  void reduce(Action& action) {
    const bool scatters = action.name() == "reducescatter";
    Op op(scatters ? "reduce_scatter" : action.name());
    Numbers counts = action.integers(scatters ? trace_.ranks() : 1);
    const std::int64_t flops = action.integer();
    if (action.name() == "reduce") op.set(key::root, root(action));
    const Predefined element = type(action);
    if (is_legal(Operator::sum, element)) op.set(key::type, name_for(element));
    if (!op.has(key::type)) counts = in_bytes(counts, size_of(element));
    emit(scatters ? op.set(key::recvcounts, counts) : op.set(key::count, counts[0]));
    emit_flops(flops);
  }

  /// Only the root's numbers for the whole buffer mean anything, so the block's size is taken from the other side.
  void deal(Action& action) {
    Op op(action.name());
    const Numbers counts = action.integers(2);
    if (op.site.spec->takes(key::root)) op.set(key::root, root(action));
    const std::int64_t sent = counts[0] * item_size(action);
    const std::int64_t received = counts[1] * item_size(action);
    emit(op.set(key::count, action.name() == "scatter" ? received : sent));
  }

  void gather_listed(Action& action) {
    Op op(action.name());
    const std::int64_t own = action.integer();
    const Numbers counts = action.integers(trace_.ranks());
    if (op.site.spec->takes(key::root)) op.set(key::root, root(action));
    // What follows an allgatherv may be its displacements alone.
    const bool has_types = op.has(key::root) || action.left() <= 2 || action.left() > counts.size();
    op.set(key::count, own * (has_types ? item_size(action) : size_of(state().default_type)));
    emit(op.set(key::recvcounts, in_bytes(counts, has_types ? item_size(action) : size_of(state().default_type))));
  }

  void scatter_listed(Action& action) {
    const Numbers counts = action.integers(trace_.ranks());
    const std::int64_t own = action.integer();
    Op op = Op("scatterv").set(key::root, root(action));
    op.set(key::sendcounts, in_bytes(counts, item_size(action)));
    emit(op.set(key::result_count, own * item_size(action)));
  }

  void exchange_listed(Action& action) {
    action.integer();
    const Numbers sent = action.integers(trace_.ranks());
    action.integer();
    const Numbers received = action.integers(trace_.ranks());
    Op op = Op("alltoallv").set(key::sendcounts, in_bytes(sent, item_size(action)));
    emit(op.set(key::recvcounts, in_bytes(received, item_size(action))));
  }

  Trace& trace_;
  std::vector<State> states_;
  Site site_;
  int rank_ = 0;
};

template <class Visit>
void for_each_action(const std::vector<std::string>& files, Visit visit) {
  for (std::uint32_t file = 0; file < files.size(); ++file) {
    for (Lines lines(files[file]); const auto line = lines.next();) {
      if (line->starts_with('#')) continue;
      try {
        Action action(*line);
        visit(action, Site{.line = lines.number(), .file = file});
      } catch (const InputError& error) {
        lines.fail(error.what());
      }
    }
  }
}

}  // namespace

void read_simgrid_actions(const std::vector<std::string>& files, Trace& into) {
  into.files = files;
  int ranks = 0;
  for_each_action(files, [&](const Action& action, const Site&) { ranks = std::max(ranks, action.rank() + 1); });
  if (ranks == 0) throw InputError(fmt::format("{}:1: there is no action", files[0]));
  into.set_ranks(ranks);
  Translator translator(into);
  for_each_action(files, [&](Action& action, const Site& site) { translator.translate(action, site); });
}

}  // namespace breakeven

#include "native/process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "mpi_frontend/op/keys.hpp"
#include "native/start.hpp"
#include "sim/errors.hpp"

namespace breakeven::native {

namespace {

Time host_clock() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (time.tv_sec * 1'000'000'000 + time.tv_nsec) * 1_ns;
}

}  // namespace

Process::Process(Job& its_job, int its_id) : job(its_job), id(its_id), fiber_(job.stacks.of(id), [this] { start(); }) {}

Process& Process::current() {
  if (Job::instance != nullptr && Job::instance->running != nullptr && is_main_thread()) return *Job::instance->running;
  std::fputs("breakeven: MPI is called outside a rank's own thread, or the program was not linked by `breakeven cc`\n",
             stderr);
  _exit(2);
}

void Process::start() {
  std::vector<std::string> words = job.arguments;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const auto argc = static_cast<int>(words.size());
  try {
    for (const Image::Initializer initialize : job.image.initializers) initialize(argc, argv.data(), environ);
    exit(job.main(argc, argv.data(), environ), true);
  } catch (const std::exception& error) {
    give_up(std::make_exception_ptr(
        ProgramError(fmt::format("rank {} does not catch an exception: {}", id, error.what()))));
  }
}

const Op* Process::resume(const Outcome& previous) {
  outcome_ = previous;
  job.stacks.guard(id);
  job.globals.switch_to(id);
  job.running = this;
  if (job.options.charges_host_time) host_time_ = host_clock();
  fiber_.enter();
  job.running = nullptr;
  if (failure_) std::rethrow_exception(failure_);
  return op_;
}

Outcome Process::run(const Op& op) {
  if (!fiber_.is_running()) fail(MPI_ERR_OTHER, "a user's operator may call only MPI's queries");
  op_ = &op;
  fiber_.leave();
  return outcome_;
}

Op Process::op_named(std::string_view name) const {
  Op op(name);
  op.site.line = caller_;
  return op;
}

void Process::enter(const void* caller, Polling polling) {
  if (!fiber_.is_running()) return;
  if (caller != nullptr) caller_ = std::bit_cast<std::int64_t>(caller);
  if (job.options.charges_host_time) run(op_named("compute").set(key::time, host_clock() - host_time_));
  if (polling == Polling::no) job.polls_in_vain = 0;
  if (rank().now() != polled_until_) suspicion_ = 0;
  if (suspicion_ == 0) polling_since_ = polled_until_ = rank().now();
  suspicion_ += static_cast<int>(polling);
  if (polling != Polling::no && suspicion_ > 10'000) pause(polling);
}

void Process::pause(Polling polling) {
  World& world = *job.world;
  // While nothing is under way, a loop that does not watch the clock can end only by counting, so no turn is stretched.
  const bool is_in_vain = polling != Polling::clock && world.engine.events_pending() <= world.pause_timers;
  job.polls_in_vain = is_in_vain ? job.polls_in_vain + 1 : 0;
  if (job.polls_in_vain > (5000 + 2 * job.ranks()) * job.options.exact_polls) {
    give_up(std::make_exception_ptr(ProgramError(fmt::format(
        "{}: deadlock: rank {} keeps polling, but nothing is under way and every rank polls, waits or has ended. "
        "If the loop only counts, raise exec.exact_polls",
        job.image.place_of(caller_), id))));
  }
  const Time stretched =
      std::min(Time::from_picoseconds((rank().now() - polling_since_).picoseconds() / job.options.exact_polls), 1_ms);
  const bool stretches = !is_in_vain && stretched > job.options.poll;
  ++world.result.assumed[stretches ? "a turn of a polling loop is stretched, after exec.exact_polls"
                                   : "a turn of a polling loop takes exec.poll"];
  run(op_named("pause").set(key::time, stretches ? stretched : job.options.poll));
  polled_until_ = rank().now();
}

void Process::exit(int status, bool cleans_up) {
  while (cleans_up && !at_exit.empty()) {
    const auto [function, argument] = at_exit.back();
    at_exit.pop_back();
    function(argument);
  }
  if (cleans_up)
    std::for_each(job.image.finalizers.rbegin(), job.image.finalizers.rend(), [](Image::Finalizer each) { each(); });
  // As in a real process, only the low byte counts.
  if ((status & 255) != 0 && !job.failed_exit) job.failed_exit = {id, status & 255};
  if (stage == Stage::initialized) job.world->note("some ranks end without MPI_Finalize");
  give_up(nullptr);
}

void Process::give_up(std::exception_ptr failure) {
  if (!fiber_.is_running()) {
    if (failure) std::rethrow_exception(failure);
    throw ProgramError(fmt::format("rank {} exits inside a user's operator", id));
  }
  failure_ = std::move(failure);
  op_ = nullptr;
  for (;;) fiber_.leave();
}

}  // namespace breakeven::native

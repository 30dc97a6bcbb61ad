#include "study/workers.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <list>
#include <system_error>
#include <utility>
#include <vector>

#include "mpi_frontend/simulate.hpp"
#include "sim/errors.hpp"
#include "sim/handover.hpp"
#include "sim/json.hpp"

namespace breakeven {
namespace {

Value report_of(const Settings& settings) {
  return report_on([&] { return simulate_any(settings, Child::Output::dropped); });
}

Measurement measurement_from(const Value& report) {
  try {
    const Value result = open_report(report);
    if (result.at("measured_s").is(Value::Kind::null))
      throw ProgramError(R"(the mark "end" comes before the mark "start")");
    return {.time = result.at("measured_s").as_time(),
            .extra_buffer_bytes = result.at("extra_buffer_bytes").as_integer(0, INT64_MAX)};
  } catch (const Impossible& error) {
    return {.reason = error.what()};
  } catch (const Died& error) {
    return {.reason = error.what()};
  } catch (const ProgramError& error) {
    return {.reason = error.what(), .program_is_at_fault = true};
  }
}

[[noreturn]] void work(const Settings& settings, int output) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  _exit(dprintf(output, "%s", report_of(settings).to_json().c_str()) < 0 ? 1 : 0);
}

/// A child process that simulates one point. It is ended if it is dropped early.
class Worker {
 public:
  Worker(std::size_t its_point, const Settings& settings) : point(its_point) {
    std::array<int, 2> ends{};
    process_ = pipe(ends.data()) == 0 ? fork() : -1;
    if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
    if (process_ == 0) work(settings, ends[1]);
    close(ends[1]);
    pipe_ = ends[0];
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(pipe_);
    if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
  }

  int descriptor() const { return pipe_; }

  /// Reads the report to its end.
  Measurement finish() {
    std::string report;
    std::array<char, 4096> block{};
    for (ssize_t got = 0; (got = read(pipe_, block.data(), block.size())) > 0;) report.append(block.data(), got);
    int status = 0;
    waitpid(std::exchange(process_, -1), &status, 0);
    if (WIFSIGNALED(status)) return {.reason = fmt::format("its worker died: {}", strsignal(WTERMSIG(status)))};
    if (WEXITSTATUS(status) != 0)
      return {.reason = fmt::format("its worker failed with status {}", WEXITSTATUS(status))};
    return measurement_from(parse_json(report, {"a worker's report", 0}));
  }

  const std::size_t point;

 private:
  pid_t process_ = -1;
  int pipe_ = -1;
};

}  // namespace

void measure_all(std::size_t count, int jobs, const std::function<Settings(std::size_t)>& settings_of,
                 const std::function<void(std::size_t, const Measurement&)>& done) {
  std::list<Worker> running;
  for (std::size_t next = 0; next < count || !running.empty();) {
    for (; next < count && std::ssize(running) < jobs; ++next) running.emplace_back(next, settings_of(next));
    std::vector<pollfd> pipes;
    for (const Worker& worker : running) pipes.push_back({worker.descriptor(), POLLIN, 0});
    poll(pipes.data(), pipes.size(), -1);
    auto worker = running.begin();
    for (const pollfd& pipe : pipes) {
      if (pipe.revents != 0) done(worker->point, worker->finish());
      worker = pipe.revents != 0 ? running.erase(worker) : std::next(worker);
    }
  }
}

}  // namespace breakeven

#include "study/workers.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <list>

#include "mpi_frontend/simulate.hpp"
#include "sim/errors.hpp"
#include "sim/files.hpp"
#include "sim/handover.hpp"
#include "sim/json.hpp"
#include "sim/simgrid.hpp"
#include "sim/text.hpp"

namespace breakeven {

namespace {

namespace fs = std::filesystem;

Value what_a_study_needs(const Value& result) {
  if (result.at("measured_s").is(Value::Kind::null))
    throw ProgramError(R"(the mark "end" comes before the mark "start")");
  Value notes = result.at("notes");
  for (const Value& call : result.at("skipped").members())
    notes.push(Value::of_string("unsupported calls are skipped: " + call.key()));
  for (const Value& what : result.at("assumed").members()) notes.push(Value::of_string("assumed: " + what.key()));
  Value kept = Value::object().add("notes", notes);
  for (const char* key : {"measured_s", "extra_buffer_bytes", "critical_path_s", "events"})
    kept.add(key, result.at(key));
  return kept;
}

void simulate_into(const std::string& file, const Settings& settings) {
  write_file_atomically(
      file, report_on([&] { return what_a_study_needs(simulate_any(settings, Child::Output::dropped)); }).to_json());
}

Measurement measurement_in(const Value& result) {
  const Time time = result.at("measured_s").as_time();
  Measurement measured{time, time, time};
  measured.extra_buffer_bytes = result.at("extra_buffer_bytes").as_integer(0, INT64_MAX);
  for (const Value& note : result.at("notes").items()) measured.notes.push_back(note.as_string());
  const Value& parts = result.at("critical_path_s");
  for (std::size_t cause = 0; !parts.is(Value::Kind::null) && cause < cause_names.size(); ++cause)
    measured.critical_path[cause] = parts.at(cause_names[cause]).as_time();
  return measured;
}

/// A child process that simulates one point. It is ended if it is dropped early.
class Worker {
 public:
  Worker(std::size_t its_point, const std::string& file, const Settings& settings,
         const std::vector<std::string>& launcher)
      : point(its_point), file_(file) {
    fs::remove(file);
    if (!launcher.empty()) {
      request_ = fmt::format("{}.{}.request", file, getpid());
      write_file_atomically(request_, Value::of_texts({{"folder", fs::current_path().string()}, {"file", file}})
                                          .add("settings", pack_settings(settings))
                                          .to_json());
    }
    process = fork();
    if (process < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
    if (process == 0) work(settings, launcher);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (process > 0 && kill(process, SIGTERM) == 0) waitpid(process, nullptr, 0);
    std::remove(request_.c_str());
  }

  Measurement finish(int status) {
    process = -1;
    if (const std::optional<Measurement> written = read_measurement(file_)) return *written;
    return {.reason = WIFSIGNALED(status)
                          ? fmt::format("its worker died: {}", strsignal(WTERMSIG(status)))
                          : fmt::format("its worker ended with status {} and left no result", WEXITSTATUS(status)),
            .died = true};
  }

  const std::size_t point;
  pid_t process = -1;

 private:
  [[noreturn]] void work(const Settings& settings, std::vector<std::string> words) const {
    // SIGTERM lets a launcher cancel what it has started elsewhere.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    try {
      if (words.empty()) {
        simulate_into(file_, settings);
        _exit(0);
      }
      words.insert(words.end(), {beside_program("breakeven"), "point", request_});
      // This returns only if the launcher cannot be started, and then no other point would fare better.
      write_file_atomically(file_, report_on([&]() -> Value { become(std::move(words)); }).to_json());
      _exit(2);
    } catch (const std::exception& error) {
      fmt::print(stderr, "breakeven: {}\n", error.what());
      _exit(2);
    }
  }

  std::string file_;
  std::string request_;
};

}  // namespace

std::optional<Measurement> read_measurement(const std::string& file) {
  Value report;
  try {
    report = read_json_file(file);
  } catch (const InputError&) {
    return std::nullopt;
  }
  try {
    return measurement_in(open_report(report));
  } catch (const Impossible& error) {
    return Measurement{.reason = error.what()};
  } catch (const ProgramError& error) {
    return Measurement{.reason = error.what(), .program_is_at_fault = true};
  } catch (const Died& error) {
    fs::remove(file);
    return Measurement{.reason = error.what(), .died = true};
  } catch (const InputError&) {
    // The cause may lie outside what the file's name stands for, such as a full disk.
    fs::remove(file);
    throw;
  }
}

void measure_all(const std::vector<std::string>& files, const std::function<Settings(std::size_t)>& settings_of,
                 const WorkerOptions& options, const std::function<void(std::size_t, const Measurement&)>& done) {
  if (options.launcher.empty() && !files.empty()) SimGrid::load();  // Once, and not in each worker.
  std::list<Worker> running;
  for (std::size_t next = 0; next < files.size() || !running.empty();) {
    for (; next < files.size() && std::ssize(running) < options.jobs; ++next)
      running.emplace_back(next, files[next], settings_of(next), options.launcher);
    int status = 0;
    const pid_t ended = wait(&status);
    if (ended < 0 && errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "cannot wait for a worker");
    const auto worker = std::ranges::find(running, ended, &Worker::process);
    if (worker == running.end()) continue;
    done(worker->point, worker->finish(status));
    running.erase(worker);
  }
}

void serve_request(const std::string& request_file) {
  const Value request = read_json_file(request_file);
  fs::current_path(request.at("folder").as_string());
  simulate_into(request.at("file").as_string(), unpack_settings(request.at("settings")));
}

std::vector<std::string> words_of(const std::string& command) {
  wordexp_t split{};
  if (wordexp(command.c_str(), &split, WRDE_NOCMD) != 0)
    throw InputError(fmt::format("--launcher: {} is not a simple command", in_quotes(command)));
  std::vector<std::string> words(split.we_wordv, split.we_wordv + split.we_wordc);
  wordfree(&split);
  return words;
}

}  // namespace breakeven

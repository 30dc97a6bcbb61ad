// What a rank must have for itself of the C library. `breakeven cc` has the linker send the program's calls here.

#include <cxxabi.h>
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <ctime>
#include <map>
#include <memory>
#include <string>

#include "mpi_frontend/op/keys.hpp"
#include "native/process.hpp"
#include "native/start.hpp"

using breakeven::Time;
using breakeven::native::Job;
using breakeven::native::Process;

namespace {

/// Null in a library's constructor, or on another thread.
Process* running() {
  return breakeven::native::is_main_thread() && Job::instance != nullptr ? Job::instance->running : nullptr;
}

Process::Generators& generators() {
  static std::unique_ptr<Process::Generators> of_no_rank;
  auto& own = running() == nullptr ? of_no_rank : running()->generators;
  if (own == nullptr) {
    own = std::make_unique<Process::Generators>();
    initstate_r(1, own->rand_state.data(), own->rand_state.size(), &own->rand);
  }
  return *own;
}

bool is_standard(const FILE* stream) { return running() != nullptr && (stream == stdout || stream == stderr); }

int sleep_for(std::int64_t seconds, std::int64_t nanoseconds) {
  Process* self = running();
  const timespec time{seconds + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  if (self == nullptr) return nanosleep(&time, nullptr);
  try {
    self->enter(nullptr, Process::Polling::no);
    self->run(self->op_named("compute").set(
        breakeven::key::time,
        Time::from_seconds(static_cast<double>(seconds) + static_cast<double>(nanoseconds) / 1e9)));
    return 0;
  } catch (const std::exception&) {
    self->give_up(std::current_exception());
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names.
#pragma GCC visibility push(default)
extern "C" {

int __wrap___libc_start_main(Job::Main main, int argc, char** argv) {
  breakeven::native::simulate_program(main, argc, argv);
}

int __wrap___cxa_atexit(void (*function)(void*), void* argument, void* object) {
  if (running() == nullptr) return abi::__cxa_atexit(function, argument, object);
  running()->at_exit.emplace_back(function, argument);
  return 0;
}

void __wrap_exit(int status) { running() == nullptr ? std::exit(status) : running()->exit(status, true); }
void __wrap__exit(int status) { running() == nullptr ? _exit(status) : running()->exit(status, false); }
void __wrap__Exit(int status) { __wrap__exit(status); }
void __wrap_quick_exit(int status) { __wrap__exit(status); }

long __wrap_random() {
  std::int32_t drawn = 0;
  random_r(&generators().rand, &drawn);
  return drawn;
}
void __wrap_srandom(unsigned seed) { srandom_r(seed, &generators().rand); }
int __wrap_rand() { return static_cast<int>(__wrap_random()); }
void __wrap_srand(unsigned seed) { __wrap_srandom(seed); }

double __wrap_drand48() {
  double drawn = 0;
  drand48_r(&generators().rand48, &drawn);
  return drawn;
}
long __wrap_lrand48() {
  long drawn = 0;
  lrand48_r(&generators().rand48, &drawn);
  return drawn;
}
long __wrap_mrand48() {
  long drawn = 0;
  mrand48_r(&generators().rand48, &drawn);
  return drawn;
}
void __wrap_srand48(long seed) { srand48_r(seed, &generators().rand48); }

char* __wrap_strtok(char* text, const char* separators) {
  return running() == nullptr ? std::strtok(text, separators) : strtok_r(text, separators, &running()->rest_of_tokens);
}

// The other ranks still write to what a rank closes or reopens.
int __wrap_fclose(FILE* stream) { return is_standard(stream) ? std::fflush(stream) : std::fclose(stream); }
FILE* __wrap_freopen(const char* path, const char* mode, FILE* stream) {
  if (!is_standard(stream) || path == nullptr) return std::freopen(path, mode, stream);
  static std::map<std::string, FILE*> opened;
  FILE*& file = opened[path];
  if (file == nullptr) file = std::fopen(path, mode);
  if (file != nullptr) (stream == stdout ? stdout : stderr) = file;
  return file;
}
FILE* __wrap_freopen64(const char* path, const char* mode, FILE* stream) { return __wrap_freopen(path, mode, stream); }

int __wrap_sched_yield() {
  if (running() == nullptr) return sched_yield();
  running()->enter(__builtin_return_address(0), Process::Polling::likely);
  return 0;
}

unsigned __wrap_sleep(unsigned seconds) { return sleep_for(seconds, 0); }
int __wrap_usleep(useconds_t microseconds) { return sleep_for(0, std::int64_t{microseconds} * 1000); }
int __wrap_nanosleep(const timespec* time, timespec* /*left*/) { return sleep_for(time->tv_sec, time->tv_nsec); }
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)

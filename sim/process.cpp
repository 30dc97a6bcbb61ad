#include "sim/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "sim/errors.hpp"

namespace breakeven {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void add_inherited(std::vector<std::string>& environment) {
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(environment, [&](const std::string& own) { return own.starts_with(name); }))
      environment.emplace_back(*entry);
  }
}

}  // namespace

Child::Child(std::vector<std::string> words, Options options) {
  std::array<int, 2> ends{};
  if (options.talks && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw InputError(fmt::format("cannot start {}: {}", words.at(0), std::strerror(errno)));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!options.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  for (int stream = 0; options.talks && stream <= STDERR_FILENO; ++stream)
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  if (options.output == Output::to_errors) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (options.output == Output::dropped)
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  add_inherited(options.environment);
  const int error = posix_spawnp(&process_, words.at(0).c_str(), &actions, nullptr, pointers_to(words).data(),
                                 pointers_to(options.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (options.talks) close(ends[1]);
  if (options.talks && error != 0) close(ends[0]);
  if (error != 0) throw InputError(fmt::format("cannot start {}: {}", words[0], std::strerror(error)));
  if (options.talks) socket_ = fdopen(ends[0], "r");
}

Child::~Child() {
  if (socket_ != nullptr) std::fclose(socket_);
  if (process_ > 0 && kill(process_, SIGKILL) == 0) wait();
}

void Child::say(const std::string& line) const {
  const std::string whole = line + '\n';
  send(fileno(socket_), whole.data(), whole.size(), MSG_NOSIGNAL);
}

std::optional<std::string> Child::hear() {
  std::string line;
  for (int letter = 0; (letter = std::fgetc(socket_)) != '\n'; line += static_cast<char>(letter)) {
    if (letter == EOF) return line.empty() ? std::nullopt : std::optional(line);
  }
  return line;
}

int Child::wait() {
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void become(std::vector<std::string> words) {
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  execvp(words.at(0).c_str(), pointers_to(words).data());
  throw InputError(fmt::format("cannot start {}: {}", words[0], std::strerror(errno)));
}

}  // namespace breakeven

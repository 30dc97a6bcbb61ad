#pragma once

#include <sys/types.h>

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace breakeven {

/// Another program, started without a shell. It is killed if it is dropped while it runs.
class Child {
 public:
  enum class Output { inherited, to_errors, dropped };

  struct Options {
    std::string folder;
    std::vector<std::string> environment;  ///< NAME=VALUE, in place of this process's own.
    bool talks = false;                    ///< Its input and both its outputs lead to say() and hear().
    Output output = Output::inherited;
  };

  /// Throws InputError if it cannot be started.
  Child(std::vector<std::string> words, Options options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void say(const std::string& line) const;
  /// Nothing once it has ended.
  std::optional<std::string> hear();
  /// Its exit status, or as in a shell 128 plus the signal that ended it.
  int wait();

 private:
  pid_t process_ = 0;
  std::FILE* socket_ = nullptr;
};

/// Replaces this process by another program, which reads nothing and whose output goes to standard error.
[[noreturn]] void become(std::vector<std::string> words);

}  // namespace breakeven

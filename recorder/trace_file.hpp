#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace breakeven::recorder {

/// One rank's file. It is written through a shared mapping, so that a line costs no system call and is in the file even
/// if the process is killed. What is not written yet is spaces.
class TraceFile {
 public:
  /// These end the process with a message if the file cannot be written.
  explicit TraceFile(std::string path);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile();

  void append(std::string_view text);
  void overwrite(std::int64_t position, std::string_view text);
  std::int64_t size() const { return start_ + used_; }

 private:
  void map_next_block();
  void check(bool is_fine) const;

  std::string path_;
  int descriptor_;
  char* block_ = nullptr;
  std::int64_t start_ = 0;
  std::int64_t used_ = 0;
};

}  // namespace breakeven::recorder

#pragma once

#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace breakeven {

/// A file that is read a block at a time. One whose name ends in .zst is decompressed.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  ~InputFile();

  /// Returns how much of `room` it filled: 0 only at the end. Throws InputError.
  std::size_t read(std::span<char> room);

 private:
  struct Decompression;
  std::size_t read_as_stored(std::span<char> room);

  std::string path_;
  std::ifstream file_;
  std::unique_ptr<Decompression> zstd_;
};

/// A file that is written a part at a time, and appears whole or not at all. One whose name ends in .zst is compressed.
class OutputFile {
 public:
  /// All three throw InputError.
  explicit OutputFile(const std::string& path);
  void write(std::string_view text);
  void commit();
  ~OutputFile();

 private:
  struct Compression;
  void compress(std::string_view text, bool is_last);
  void check() const;

  std::string path_;
  std::string draft_;
  std::ofstream file_;
  std::unique_ptr<Compression> zstd_;
};

bool is_compressed(std::string_view path);

}  // namespace breakeven

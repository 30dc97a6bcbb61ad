#include "sim/streams.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <vector>

#include "sim/errors.hpp"
#include "sim/text.hpp"

namespace breakeven {

bool is_compressed(std::string_view path) { return to_lower(path).ends_with(".zst"); }

struct InputFile::Decompression {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> block = std::vector<char>(ZSTD_DStreamInSize());
  ZSTD_inBuffer in{};
  bool frame_is_open = false;
};

InputFile::InputFile(const std::string& path)
    : path_(path),
      file_(path, std::ios::binary),
      zstd_(is_compressed(path) ? std::make_unique<Decompression>() : nullptr) {
  if (!file_) throw InputError(fmt::format("{}: cannot read: {}", path_, std::strerror(errno)));
}

InputFile::~InputFile() = default;

std::size_t InputFile::read_as_stored(std::span<char> room) {
  file_.read(room.data(), std::ssize(room));
  if (!file_ && !file_.eof()) throw InputError(fmt::format("{}: cannot read: {}", path_, std::strerror(errno)));
  return file_.gcount();
}

std::size_t InputFile::read(std::span<char> room) {
  if (zstd_ == nullptr) return read_as_stored(room);
  ZSTD_inBuffer& in = zstd_->in;
  ZSTD_outBuffer out{room.data(), room.size(), 0};
  while (out.pos == 0) {
    if (in.pos == in.size) in = {zstd_->block.data(), read_as_stored(zstd_->block), 0};
    if (in.size == 0 && !zstd_->frame_is_open) break;
    const std::size_t left = ZSTD_decompressStream(zstd_->context.get(), &out, &in);
    if (ZSTD_isError(left) != 0) throw InputError(fmt::format("{}: bad zstd data: {}", path_, ZSTD_getErrorName(left)));
    zstd_->frame_is_open = left != 0;
    if (in.size == 0 && out.pos == 0) throw InputError(fmt::format("{}: the zstd data is truncated", path_));
  }
  return out.pos;
}

struct OutputFile::Compression {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<char> block = std::vector<char>(ZSTD_CStreamOutSize());
};

OutputFile::OutputFile(const std::string& path)
    : path_(path),
      draft_(fmt::format("{}.{}.tmp", path, getpid())),
      file_(draft_, std::ios::binary),
      zstd_(is_compressed(path) ? std::make_unique<Compression>() : nullptr) {
  check();
}

OutputFile::~OutputFile() { std::remove(draft_.c_str()); }

void OutputFile::check() const {
  if (!file_) throw InputError(fmt::format("{}: cannot write: {}", path_, std::strerror(errno)));
}

void OutputFile::compress(std::string_view text, bool is_last) {
  ZSTD_inBuffer in{text.data(), text.size(), 0};
  for (std::size_t left = 1; is_last ? left != 0 : in.pos < in.size;) {
    ZSTD_outBuffer out{zstd_->block.data(), zstd_->block.size(), 0};
    left = ZSTD_compressStream2(zstd_->context.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0)
      throw InputError(fmt::format("{}: cannot compress: {}", path_, ZSTD_getErrorName(left)));
    file_.write(zstd_->block.data(), static_cast<std::streamsize>(out.pos));
  }
}

void OutputFile::write(std::string_view text) {
  zstd_ == nullptr ? void(file_ << text) : compress(text, false);
  check();
}

void OutputFile::commit() {
  if (zstd_ != nullptr) compress({}, true);
  file_.close();
  if (file_ && std::rename(draft_.c_str(), path_.c_str()) != 0) file_.setstate(std::ios::failbit);
  check();
}

}  // namespace breakeven

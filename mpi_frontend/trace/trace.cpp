#include "mpi_frontend/trace/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "mpi_frontend/trace/line_parser.hpp"
#include "mpi_frontend/trace/spool.hpp"
#include "sim/errors.hpp"
#include "sim/json.hpp"
#include "sim/lines.hpp"
#include "sim/text.hpp"

namespace breakeven {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_of(const std::string& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(path, error)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    if (!is_hidden && to_lower(entry.path().extension().string()) == ".jsonl") files.push_back(entry.path());
  }
  if (files.empty())
    throw InputError(fmt::format("{}: {}", path, error ? error.message() : "the folder holds no .jsonl file"));
  std::ranges::sort(files);
  return files;
}

class Trace final : public Workload {
 public:
  explicit Trace(const std::string& path) : files_(files_of(path)) {
    std::optional<LineParser> parser;
    for (std::uint32_t file = 0; file < files_.size(); ++file) {
      Lines lines(files_[file]);
      read_header(files_[file], lines);
      if (!parser) parser.emplace(names, ranks_);
      while (const auto text = lines.next()) add(parse(*parser, *text, file, lines));
    }
  }

  int ranks() const override { return ranks_; }
  std::unique_ptr<OpStream> open(int rank) override { return spool_->open(rank); }
  std::string place_of(const Site& site) const override { return fmt::format("{}:{}", files_[site.file], site.line); }

 private:
  void read_header(const std::string& file, Lines& lines) {
    const auto text = lines.next();
    if (!text) lines.fail(R"(the file is empty; a trace starts with {"breakeven_trace": 1, "ranks": N})");
    const Value header = parse_json(*text, {file, static_cast<int>(lines.number())});
    check_format_version(header, "trace");
    header.allow_only({"breakeven_trace", "ranks"});
    const auto ranks = static_cast<int>(header.at("ranks").as_integer(1, most_ranks));
    if (!spool_) spool_.emplace(ranks_ = ranks);
    if (ranks != ranks_) header.at("ranks").fail(fmt::format("{} here, but {} in {}", ranks, ranks_, files_[0]));
  }

  static const TraceLine& parse(LineParser& parser, std::string_view text, std::uint32_t file, const Lines& lines) {
    try {
      return parser.parse(text, file, lines.number());
    } catch (const InputError& error) {
      const bool is_truncated = lines.is_cut() && std::string_view(error.what()).starts_with("bad JSON");
      lines.fail(is_truncated ? "bad JSON: the last line is truncated or incomplete" : error.what());
    }
  }

  void add(const TraceLine& line) {
    if (line.for_all) spool_->add_for_all(line.op);
    for (const int rank : line.ranks) spool_->add(rank, line.op);
  }

  std::vector<std::string> files_;
  int ranks_ = 0;
  std::optional<Spool> spool_;
};

}  // namespace

std::unique_ptr<Workload> read_trace(const std::string& path) { return std::make_unique<Trace>(path); }

}  // namespace breakeven

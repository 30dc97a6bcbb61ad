#include "study/osu_output.hpp"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "sim/errors.hpp"
#include "sim/lines.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace breakeven {

namespace {

constexpr std::size_t most_curves = 32;
constexpr std::size_t most_sizes = 64;

std::string benchmark_in(const Lines& lines, const std::string& title) {
  const std::pair<const char*, const char*> known[] = {{"mpi latency", "latency"},
                                                       {"mpi bandwidth", "bw"},
                                                       {"mpi_put latency", "put_latency"},
                                                       {"mpi_put bandwidth", "put_bw"},
                                                       {"mpi_get latency", "get_latency"},
                                                       {"mpi_get bandwidth", "get_bw"},
                                                       {"mpi_accumulate latency", "acc_latency"},
                                                       {"mpi_fetch_and_op latency", "fop_latency"},
                                                       {"mpi_compare_and_swap latency", "cas_latency"}};
  for (const auto& [words, benchmark] : known) {
    if (title.find(fmt::format(" {} test", words)) != std::string::npos) return benchmark;
  }
  lines.fail(
      "this benchmark is not one that can be fitted: latency and bandwidth of messages, puts and gets, and latency of "
      "accumulate, fetch_and_op and compare_and_swap, in host memory");
}

void read_point(const Lines& lines, std::string_view line, OsuCurve& curve) {
  const std::vector<std::string> cells = split(on_one_line(line), ' ');
  long double size = -1;
  long double figure = 0;
  try {
    size = parse_quantity(cells[0], Unit::none);
    if (cells.size() > 1) figure = parse_quantity(cells[1], Unit::none);
  } catch (const InputError& error) {
    lines.fail(error.what());
  }
  if (size != std::floor(size) || size > 1 << 30 || figure <= 0 || figure > 1e12)
    lines.fail("expected a size of at most 1 GiB, and a figure above 0");
  if (curve.points.size() == most_sizes) lines.fail(fmt::format("more than the limit of {} sizes", most_sizes));
  curve.points[static_cast<std::int64_t>(size)] = static_cast<double>(figure) * (curve.is_bandwidth() ? 1e6 : 1e-6);
}

}  // namespace

std::vector<OsuCurve> read_osu_output(const std::string& path) {
  Lines lines(path);
  std::vector<OsuCurve> curves;
  while (const auto line = lines.next()) {
    const std::string lower = join(split(to_lower(on_one_line(*line)), ' '), " ");
    if (lower.starts_with("# osu")) {
      if (curves.size() == most_curves) lines.fail(fmt::format("more than the limit of {} benchmarks", most_curves));
      curves.push_back({path, benchmark_in(lines, lower)});
    } else if (!curves.empty() && lower.starts_with("# synchronization")) {
      if (!lower.ends_with("mpi_win_flush") && !lower.ends_with("mpi_win_lock/unlock"))
        lines.fail("only the synchronizations flush and lock can be fitted: run the benchmark with -s flush");
      curves.back().sync = lower.ends_with("flush") ? "flush" : "lock";
    } else if (!curves.empty() && std::isdigit(static_cast<unsigned char>(lower[0])) != 0) {
      // Other lines are comments, or what mpiexec has printed in between.
      read_point(lines, *line, curves.back());
    }
  }
  if (curves.empty()) lines.fail(R"(there is no heading such as "# OSU MPI Latency Test")");
  for (const OsuCurve& curve : curves) {
    if (curve.points.empty()) lines.fail(fmt::format("the benchmark {} has no figures", curve.benchmark));
  }
  return curves;
}

}  // namespace breakeven

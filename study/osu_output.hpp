#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace breakeven {

/// What one of the OSU micro-benchmarks printed.
struct OsuCurve {
  bool is_bandwidth() const { return benchmark.ends_with("bw"); }

  std::string file;
  std::string benchmark;  ///< As the pattern osu names it.
  std::string sync = "flush";
  std::map<std::int64_t, double> points;  ///< By size: seconds, or bytes a second.
};

/// A file may hold the output of several. Throws InputError with the line, also for a benchmark that is not simulated.
std::vector<OsuCurve> read_osu_output(const std::string& path);

}  // namespace breakeven

#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "sim/settings.hpp"
#include "sim/time.hpp"

namespace breakeven {

/// One simulated point.
struct Measurement {
  std::optional<Time> time;
  std::string reason;  ///< Why there is no time.
  bool program_is_at_fault = false;
  std::int64_t extra_buffer_bytes = 0;
};

/// Simulates `count` points, each in a process of its own and `jobs` at a time, since SimGrid's engine is a singleton.
/// `done` is called in the order in which they finish. Throws InputError if a point's input is at fault.
void measure_all(std::size_t count, int jobs, const std::function<Settings(std::size_t)>& settings_of,
                 const std::function<void(std::size_t, const Measurement&)>& done);

}  // namespace breakeven

#pragma once

#include <string>
#include <vector>

#include "models/topology/topology.hpp"
#include "sim/process.hpp"

namespace breakeven {

/// An XML platform of SimGrid's. SimGrid loads only one in a process, and aborts on some faults in it. So a process of
/// its own (simgrid_routes/main.cpp) loads it, and is asked for each route. Faults become InputErrors.
class SimGridPlatform {
 public:
  explicit SimGridPlatform(const std::string& path);

  /// They are numbered in the file's order.
  int hosts() const { return hosts_; }
  double first_host_speed() const { return first_host_speed_; }
  const std::vector<LinkKind>& links() const { return links_; }
  std::vector<LinkId> route(int from, int to);

 private:
  std::vector<double> next_answer();

  std::string path_;
  Child server_;
  int hosts_ = 0;
  double first_host_speed_ = 0;
  std::vector<LinkKind> links_;
};

}  // namespace breakeven

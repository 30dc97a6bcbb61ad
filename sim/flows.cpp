#include "sim/flows.hpp"

#include "sim/simgrid.hpp"

namespace breakeven {

Flows::Flows(Engine& engine) : engine_(engine) { engine.has_flows_ = true; }

int Flows::add_link(Rate bandwidth, bool shared) {
  SimGrid::load().set_link(links_, bandwidth.bytes_per_second(), shared);
  return links_++;
}

void Flows::start(std::span<const int> route, std::int64_t bytes, Event& done) {
  if (route.empty() || bytes == 0) return engine_.schedule(engine_.now(), Cause::serialization, done);
  ++engine_.active_flows_;
  SimGrid::load().start_flow(route, bytes, [&engine = engine_, &done] {
    --engine.active_flows_;
    engine.schedule(engine.now(), Cause::serialization, done);
  });
}

}  // namespace breakeven

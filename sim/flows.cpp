#include "sim/flows.hpp"

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <unordered_map>

namespace breakeven {

namespace routing = simgrid::kernel::routing;
namespace s4u = simgrid::s4u;

/// SimGrid seals its platform at the first run, and never drops a link. So this zone stays outside the platform, and
/// later runs take over its links. It has two hosts, between which the route is that of the flow being started.
class Flows::Zone final : public routing::NetZoneImpl {
 public:
  static Zone& instance() {
    Engine::start_simgrid();
    static auto* zone = new Zone(*s4u::Engine::get_instance()->get_netzone_root()->get_impl());
    return *zone;
  }

  void set_link(std::size_t number, double bandwidth, bool shared) {
    if (number == links_.size()) links_.push_back(create_link(std::to_string(number), {bandwidth})->seal());
    links_[number]->set_bandwidth(bandwidth)->set_sharing_policy(shared ? s4u::Link::SharingPolicy::SHARED
                                                                        : s4u::Link::SharingPolicy::FATPIPE);
  }

  void start(std::span<const int> route, std::int64_t bytes, std::function<void()> done) {
    route_ = route;
    s4u::CommPtr flow = s4u::Comm::sendto_async(from_, to_, bytes);
    const s4u::Activity* key = flow.get();
    running_.emplace(key, Running{std::move(flow), std::move(done)});
  }

 private:
  struct Running {
    s4u::CommPtr flow;
    std::function<void()> done;
  };

  explicit Zone(const NetZoneImpl& root) : NetZoneImpl("flows") {
    set_network_model(root.get_network_model());
    set_cpu_pm_model(root.get_cpu_pm_model());
    from_ = create_host("from", {1.0})->seal();
    to_ = create_host("to", {1.0})->seal();
    s4u::Activity::on_completion_cb([this](const s4u::Activity& flow) {
      // SimGrid still uses the flow when this returns.
      ended_ = std::move(running_.extract(&flow).mapped());
      ended_.done();
    });
  }

  void get_local_route(const routing::NetPoint* /*from*/, const routing::NetPoint* /*to*/, routing::Route* into,
                       double* /*latency*/) override {
    for (const int link : route_) into->link_list_.push_back(links_[link]->get_impl());
  }

  s4u::Host* from_;
  s4u::Host* to_;
  std::vector<s4u::Link*> links_;
  std::span<const int> route_;
  std::unordered_map<const s4u::Activity*, Running> running_;
  Running ended_;
};

Flows::Flows(Engine& engine) : engine_(engine), zone_(Zone::instance()) { engine.has_flows_ = true; }

int Flows::add_link(Rate bandwidth, bool shared) {
  zone_.set_link(links_, bandwidth.bytes_per_second(), shared);
  return links_++;
}

void Flows::start(std::span<const int> route, std::int64_t bytes, Event& done) {
  if (route.empty() || bytes == 0) return engine_.schedule(engine_.now(), Cause::serialization, done);
  ++engine_.active_flows_;
  zone_.start(route, bytes, [&engine = engine_, &done] {
    --engine.active_flows_;
    engine.schedule(engine.now(), Cause::serialization, done);
  });
}

}  // namespace breakeven

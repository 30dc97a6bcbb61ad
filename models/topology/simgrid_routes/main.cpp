// Usage: simgrid-routes PLATFORM.xml MOST_HOSTS. Loads the platform, prints its links, and then prints the route for
// each pair of hosts that it reads. See simgrid_platform.hpp.

#include <fmt/format.h>
#include <sys/resource.h>
#include <xbt/log.h>

#include <cmath>
#include <iostream>
#include <map>
#include <set>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>

namespace {

namespace s4u = simgrid::s4u;

void answer_routes(const std::vector<const s4u::Host*>& hosts, const std::map<const s4u::Link*, std::size_t>& numbers) {
  for (std::size_t from = 0, to = 0; std::fflush(stdout) == 0 && std::cin >> from >> to;) {
    std::vector<s4u::Link*> links;
    double latency = 0;
    hosts.at(from)->route_to(hosts.at(to), links, &latency);
    std::vector<std::size_t> route;
    for (const s4u::Link* link : links) {
      route.push_back(numbers.at(link));
      latency -= link->get_latency();
    }
    if (route.empty() || std::abs(latency) > 1e-13) {
      throw std::runtime_error(fmt::format("there is no route of links alone from {} to {}", hosts[from]->get_name(),
                                           hosts[to]->get_name()));
    }
    fmt::print("= {}\n", fmt::join(route, " "));
  }
}

void serve(const std::string& path, std::size_t most_hosts) {
  const s4u::Engine* engine = s4u::Engine::get_instance();
  xbt_log_control_set("root.threshold:error root.fmt:%m%n");
  // SimGrid would run a file of that name as a library.
  if (path.ends_with(".so") || path.ends_with(".dylib")) throw std::runtime_error("expected an XML file");
  std::vector<const s4u::Host*> hosts;
  // SimGrid announces some hosts twice.
  std::set<const s4u::Host*> seen;
  s4u::Host::on_creation_cb([&](const s4u::Host& host) {
    if (seen.insert(&host).second) hosts.push_back(&host);
    if (hosts.size() > most_hosts) throw std::runtime_error(fmt::format("more than the limit of {} hosts", most_hosts));
  });
  engine->load_platform(path);
  engine->seal_platform();
  if (hosts.empty()) throw std::runtime_error("the platform has no hosts");

  std::map<const s4u::Link*, std::size_t> numbers;
  const std::vector<s4u::Link*> links = engine->get_all_links();
  fmt::print("= {} {} {}\n", hosts.size(), hosts[0]->get_speed(), links.size());
  for (const s4u::Link* link : links) {
    using enum s4u::Link::SharingPolicy;
    const auto policy = link->get_sharing_policy();
    if (policy == WIFI || !(link->get_bandwidth() >= 1) || !(link->get_latency() >= 0 && link->get_latency() < 1e6)) {
      throw std::runtime_error(
          fmt::format("the link {} is wireless, or has no usable bandwidth or latency", link->get_name()));
    }
    numbers.emplace(link, numbers.size());
    fmt::print("= {} {} {}\n", link->get_bandwidth(), link->get_latency(), policy == FATPIPE ? 0 : 1);
  }
  answer_routes(hosts, numbers);
}

}  // namespace

int main(int argc, char** argv) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    if (argc == 3) serve(argv[1], std::stoul(argv[2]));
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n' << std::flush;
  }
  std::_Exit(0);
}

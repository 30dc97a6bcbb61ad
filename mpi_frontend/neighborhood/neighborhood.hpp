#pragma once

#include <vector>

#include "mpi_frontend/collectives/forms.hpp"
#include "mpi_frontend/neighborhood/virtual_topology.hpp"

namespace breakeven {

/// One rank's neighbors, with the part of the user's buffers that is for each.
struct Neighborhood {
  /// Throws BrokenRule if the op's communicator has no topology.
  Neighborhood(Rank& self, const Op& op);

  // These fill `out` or `in`: with one buffer for all neighbors, or with those that the op lists.
  void send_to_all(const Buffer& block) { out.assign(destinations.size(), block); }
  void send_listed(const Rank& self, const Op& op, const SideKeys& keys);
  void receive_listed(const Rank& self, const Op& op, const SideKeys& keys);

  /// Starts a send to each neighbor that is not proc_null.
  Task<std::vector<Ref<Request>>> start_sends(const Team& team) const;

  Comm comm;
  std::vector<Neighbor> sources;
  std::vector<Neighbor> destinations;
  std::vector<Buffer> in;
  std::vector<Buffer> out;
};

inline constexpr SideKeys typed_sending{key::sendcounts, key::wide_sdispls, &key::sendtypes};
inline constexpr SideKeys typed_receiving{key::recvcounts, key::wide_rdispls, &key::recvtypes};
inline const OpSpec::Keys typed_keys = {&key::type,         &key::buf,          &key::offset,   &key::sendcounts,
                                        &key::wide_sdispls, &key::sendtypes,    &key::result,   &key::result_offset,
                                        &key::recvcounts,   &key::wide_rdispls, &key::recvtypes};

}  // namespace breakeven

// Questions about the ranks of communicators, groups and windows.

#include <algorithm>
#include <bit>
#include <vector>

#include "mpi_frontend/comm/groups.hpp"
#include "mpi_frontend/rma/window.hpp"
#include "native/entry.hpp"

using namespace breakeven;
using namespace breakeven::native;

namespace {

const std::vector<int>& members_of(const Process& self, MPI_Group group) {
  return group_named(self.rank(), self.name_of(Kind::group, group));
}

int compare(std::vector<int> one, std::vector<int> other, int if_same) {
  if (one == other) return if_same;
  std::ranges::sort(one);
  std::ranges::sort(other);
  return one == other ? MPI_SIMILAR : MPI_UNEQUAL;
}

/// MPI_PROC_NULL asks for the first rank that has any memory.
void query_shared(Process& self, MPI_Win handle, int rank, MPI_Aint* bytes, MPI_Aint* unit, void* base) {
  const int flavor = self.objects.at<WinObject>(handle).flavor;
  if (flavor == MPI_WIN_FLAVOR_DYNAMIC) fail(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory to share");
  const Win win(self.rank(), self.job.name_of(handle));
  for (int each = win.window.comm->size() - 1, asked = rank; asked == MPI_PROC_NULL && each >= 0; --each) {
    if (win.target(each).bytes > 0 || (each == 0 && rank == MPI_PROC_NULL)) rank = each;
  }
  // MPI 4.1 lets the other flavors answer that there is nothing to share.
  const bool is_shared = win.world_rank(rank) == self.id || flavor == MPI_WIN_FLAVOR_SHARED;
  *bytes = is_shared ? win.target(rank).bytes : 0;
  *unit = win.target(rank).disp_unit;
  *static_cast<void**>(base) = is_shared ? std::bit_cast<void*>(win.target(rank).base.offset) : nullptr;
}

}  // namespace

int MPI_Comm_rank(MPI_Comm comm, int* rank) {
  return local(comm, [&](Process& self) {
    check_initialized(self);
    *rank = self.comm(comm).rank;
  });
}

int MPI_Comm_size(MPI_Comm comm, int* size) {
  return local(comm, [&](Process& self) {
    check_initialized(self);
    *size = self.comm(comm)->size();
  });
}

int MPI_Comm_compare(MPI_Comm comm, MPI_Comm other, int* result) {
  return local(comm, [&](Process& self) {
    *result =
        compare(self.comm(comm)->members(), self.comm(other)->members(), comm == other ? MPI_IDENT : MPI_CONGRUENT);
  });
}

int MPI_Comm_test_inter(MPI_Comm comm, int* flag) {
  return local(comm, [&](Process& self) {
    self.objects.check(Kind::comm, comm);
    *flag = 0;
  });
}

int MPI_Group_rank(MPI_Group group, int* rank) {
  return local(no_subject, [&](Process& self) {
    const std::vector<int>& members = members_of(self, group);
    const auto found = std::ranges::find(members, self.id);
    *rank = found == members.end() ? MPI_UNDEFINED : static_cast<int>(found - members.begin());
  });
}

int MPI_Group_size(MPI_Group group, int* size) {
  return local(no_subject, [&](Process& self) { *size = static_cast<int>(members_of(self, group).size()); });
}

int MPI_Group_compare(MPI_Group group, MPI_Group other, int* result) {
  return local(no_subject,
               [&](Process& self) { *result = compare(members_of(self, group), members_of(self, other), MPI_IDENT); });
}

int MPI_Group_translate_ranks(MPI_Group group, int count, const int ranks[], MPI_Group other, int translated[]) {
  return local(no_subject, [&](Process& self) {
    const std::vector<int>& from = members_of(self, group);
    IntMap<int> places;
    for (int place = 0; const int member : members_of(self, other)) places[member] = place++;
    for (int at = 0; at < count; ++at) {
      const int rank = ranks[at];
      if (rank != MPI_PROC_NULL && (rank < 0 || rank >= std::ssize(from)))
        fail(MPI_ERR_RANK, "rank {} is out of range: the group has {}", rank, from.size());
      const int* place = rank == MPI_PROC_NULL ? &rank : places.find(from[rank]);
      translated[at] = place == nullptr ? MPI_UNDEFINED : *place;
    }
  });
}

int MPI_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint* bytes, MPI_Aint* unit, void* base) {
  return local(win, [&](Process& self) { query_shared(self, win, rank, bytes, unit, base); });
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint* bytes, int* unit, void* base) {
  return local(win, [&](Process& self) {
    MPI_Aint wide = 0;
    query_shared(self, win, rank, bytes, &wide, base);
    *unit = static_cast<int>(wide);
  });
}

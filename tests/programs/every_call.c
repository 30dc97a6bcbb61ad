/* Makes every kind of call that is simulated, on 3 to 8 ranks, and prints what comes of it. */
#include <stddef.h>
#include <string.h>

#include "show.h"

#define WORLD MPI_COMM_WORLD
enum { ROOM = 64 };
static int out[ROOM], in[ROOM];

static void show_received(const char* name) {
  show(name, digest(in, ROOM));
  memset(in, 0, sizeof in);
}

static void messages(void) {
  MPI_Request requests[3];
  MPI_Status status, statuses[3];
  int flag = 0, index, count, indices[3];
  MPI_Sendrecv(out, 3, MPI_INT, right, 7, in, 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  show("status", 100 * status.MPI_SOURCE + 10 * status.MPI_TAG + count);
  MPI_Sendrecv_replace(in, 3, MPI_INT, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
  show_received("sendrecv_replace");

  MPI_Irecv(in, 2, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[0]);
  requests[1] = MPI_REQUEST_NULL;
  MPI_Issend(out, 2, MPI_INT, right, 1, WORLD, &requests[2]);
  MPI_Waitall(3, requests, statuses);
  show("waitall",
       statuses[0].MPI_SOURCE + 10 * (requests[2] == MPI_REQUEST_NULL) + 100 * (statuses[1].MPI_TAG == MPI_ANY_TAG));

  MPI_Isend(out, 4, MPI_INT, right, 2, WORLD, &requests[1]);
  while (!flag) MPI_Iprobe(MPI_ANY_SOURCE, 2, WORLD, &flag, &status);
  MPI_Probe(left, MPI_ANY_TAG, WORLD, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  MPI_Irecv(in + 2, count, MPI_INT, status.MPI_SOURCE, 2, WORLD, &requests[2]);
  MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  show("waitany", index);
  for (flag = 0; !flag;) MPI_Testany(3, requests, &index, &flag, &status);
  show("testany", 10 * index + status.MPI_TAG);
  show_received("probed");

  MPI_Recv_init(in, 2, MPI_INT, left, 3, WORLD, &requests[0]);
  MPI_Send_init(out, 2, MPI_INT, right, 3, WORLD, &requests[1]);
  MPI_Startall(2, requests);
  for (int done = 0; done < 2; done += count) MPI_Waitsome(2, requests, &count, indices, statuses);
  ++out[0];
  MPI_Start(&requests[0]);
  MPI_Start(&requests[1]);
  for (flag = 0; !flag;) MPI_Testall(2, requests, &flag, statuses);
  MPI_Testsome(2, requests, &count, indices, statuses);
  show("inactive", count == MPI_UNDEFINED && requests[0] != MPI_REQUEST_NULL);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  show_received("persistent");

  MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &status);
  MPI_Test_cancelled(&status, &flag);
  show("cancelled", flag);
  MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  show("proc_null", status.MPI_SOURCE == MPI_PROC_NULL);
}

/* Associative, but not commutative: each pair is the map x -> a x + b. */
static void compose(void* first, void* second, int* count, MPI_Datatype* type) {
  (void)type;
  const int* f = first;
  for (int* g = second; g < (int*)second + 2 * *count; f += 2, g += 2) {
    g[1] = (g[0] * f[1] + g[1]) % 1009;
    g[0] = g[0] * f[0] % 1009;
  }
}

static void collectives(void) {
  int counts[MOST_RANKS], same[MOST_RANKS], displs[MOST_RANKS], bytes[MOST_RANKS];
  MPI_Datatype types[MOST_RANKS];
  for (int peer = 0; peer < ranks; ++peer) {
    counts[peer] = peer + 1;
    same[peer] = rank + 1;
    displs[peer] = 8 * (ranks - 1 - peer);
    bytes[peer] = 4 * displs[peer];
    types[peer] = MPI_INT;
  }
  fill(in, 4);
  MPI_Bcast(in, 4, MPI_INT, 1, WORLD), show_received("bcast");
  MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, displs, MPI_INT, 2, WORLD), show_received("gatherv");
  MPI_Scatter(out, 2, MPI_INT, rank == 1 ? MPI_IN_PLACE : in, 2, MPI_INT, 1, WORLD), show_received("scatter");
  MPI_Scatterv(out, counts, displs, MPI_INT, in, rank + 1, MPI_INT, 0, WORLD), show_received("scatterv");
  fill(in, ROOM);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD), show_received("allgather");
  MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, displs, MPI_INT, WORLD), show_received("allgatherv");
  MPI_Alltoall(out, 3, MPI_INT, in, 3, MPI_INT, WORLD), show_received("alltoall");
  MPI_Alltoallv(out, counts, displs, MPI_INT, in, same, displs, MPI_INT, WORLD), show_received("alltoallv");
  MPI_Alltoallw(out, counts, bytes, types, in, same, bytes, types, WORLD), show_received("alltoallw");
  MPI_Reduce(out, in, 3, MPI_2INT, MPI_MAXLOC, 1, WORLD), show_received("reduce");
  MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, WORLD), show_received("scan");
  MPI_Exscan(out, in, 3, MPI_INT, MPI_BXOR, WORLD), show("exscan", rank == 0 ? 0 : digest(in, 3));
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD), show("reduce_scatter", digest(in, rank + 1));
  MPI_Reduce_scatter_block(out, in, 3, MPI_INT, MPI_MIN, WORLD), show("reduce_scatter_block", digest(in, 3));

  MPI_Op op;
  MPI_Op_create(compose, 0, &op);
  MPI_Allreduce(out + 1, in, 5, MPI_2INT, op, WORLD);
  MPI_Reduce_local(out, in, 2, MPI_2INT, op), show_received("user operator");
  MPI_Op_free(&op);

  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Iallreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD, &requests[0]);
  MPI_Ibarrier(WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses), show_received("iallreduce");
#if MPI_VERSION >= 4
  MPI_Allreduce_init_c(out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Start(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE), show_received("allreduce_init_c");
  MPI_Request_free(&requests[0]);
#endif
}

static void datatypes(void) {
  MPI_Datatype made[10];
  const int lengths[2] = {2, 1}, displs[2] = {5, 1}, sizes[2] = {4, 5}, subsizes[2] = {2, 3}, starts[2] = {1, 2};
  const MPI_Aint bytes[2] = {4, 40};
  MPI_Type_contiguous(3, MPI_INT, &made[0]);
  MPI_Type_vector(3, 2, 4, MPI_INT, &made[1]);
  MPI_Type_create_hvector(2, 1, 20, made[0], &made[2]);
  MPI_Type_indexed(2, lengths, displs, MPI_INT, &made[3]);
  MPI_Type_create_hindexed(2, lengths, bytes, MPI_INT, &made[4]);
  MPI_Type_create_indexed_block(2, 2, displs, MPI_INT, &made[5]);
  MPI_Type_create_struct(2, lengths, bytes, (MPI_Datatype[]){MPI_INT, made[0]}, &made[6]);
  MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_FORTRAN, MPI_INT, &made[7]);
  MPI_Type_create_resized(made[0], -4, 24, &made[8]);
  MPI_Type_dup(made[3], &made[9]);
  for (int each = 0; each < 10; ++each) {
    char packed[256];
    int size = 0, position = 0;
    MPI_Type_commit(&made[each]);
    MPI_Pack(out, 2, made[each], packed, sizeof packed, &size, WORLD);
    MPI_Sendrecv_replace(packed, size, MPI_PACKED, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Unpack(packed, size, &position, in, 2, made[each], WORLD);
    show_received("datatype");
    MPI_Type_free(&made[each]);
  }
}

static void show_comm(const char* name, MPI_Comm* comm) {
  int sum = -1;
  if (*comm != MPI_COMM_NULL) MPI_Scan(&out[1], &sum, 1, MPI_INT, MPI_SUM, *comm), MPI_Comm_free(comm);
  show(name, sum);
}

static void communicators(void) {
  MPI_Comm comm, part;
  MPI_Group groups[4];
  MPI_Comm_dup(WORLD, &comm), show_comm("dup", &comm);
  MPI_Comm_split(WORLD, rank == 0 ? MPI_UNDEFINED : 3, -rank, &comm), show_comm("split", &comm);
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm), show_comm("split_type", &comm);
  MPI_Comm_group(WORLD, &groups[0]);
  MPI_Group_incl(groups[0], 2, (int[]){2, 0}, &groups[1]);
  MPI_Group_range_excl(groups[0], 1, (int[][3]){{0, 2, 2}}, &groups[2]);
  MPI_Group_union(groups[1], groups[2], &groups[3]);
  MPI_Comm_create(WORLD, groups[1], &comm), show_comm("create", &comm);
  MPI_Comm_create_group(WORLD, groups[3], 5, &comm), show_comm("create_group", &comm);
  for (int each = 0; each < 4; ++each) MPI_Group_free(&groups[each]);

  MPI_Cart_create(WORLD, 2, (int[]){ranks, 1}, (int[]){1, 0}, 0, &comm);
  MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, comm), show_received("neighbor_alltoall");
  MPI_Cart_sub(comm, (int[]){1, 0}, &part), show_comm("cart_sub", &part);
  MPI_Comm_free(&comm);
  MPI_Dist_graph_create(WORLD, 1, &left, (int[]){1}, &right, (int[]){1}, MPI_INFO_NULL, 0, &comm);
  MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, comm), show_received("neighbor_allgather");
  MPI_Comm_free(&comm);
}

static void active_target(void) {
  MPI_Win win;
  MPI_Group all, origin, target;
  MPI_Win_create(in, sizeof in, sizeof(int), MPI_INFO_NULL, WORLD, &win);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  MPI_Put(out, 3, MPI_INT, right, 2, 3, MPI_INT, win);
  MPI_Accumulate(out, 2, MPI_INT, 0, 8, 2, MPI_INT, MPI_SUM, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Win_get_group(win, &all);
  MPI_Group_incl(all, 1, &left, &origin);
  MPI_Group_incl(all, 1, &right, &target);
  MPI_Win_post(origin, 0, win);
  MPI_Win_start(target, 0, win);
  MPI_Get(in + 20, 4, MPI_INT, right, 1, 4, MPI_INT, win);
  MPI_Win_complete(win);
  MPI_Win_wait(win);
  MPI_Win_free(&win), show_received("active target");
}

static void passive_target(void) {
  MPI_Win win;
  MPI_Info info;
  MPI_Request request;
  int* base;
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "rar,raw,war,waw");
  MPI_Win_allocate(sizeof in, sizeof(int), info, WORLD, &base, &win);
  MPI_Info_free(&info);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
  fill(base, ROOM);
  MPI_Win_unlock(rank, win);
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, win);
  MPI_Fetch_and_op(out + 1, in, MPI_INT, right, 1, MPI_SUM, win);
  MPI_Compare_and_swap(out, (int[]){100 * right + 2}, in + 1, MPI_INT, right, 2, win);
  MPI_Win_flush(right, win);
  MPI_Rget_accumulate(NULL, 0, MPI_INT, in + 2, 4, MPI_INT, right, 0, 4, MPI_INT, MPI_NO_OP, win, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_flush_local_all(win);
  MPI_Win_sync(win);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win), show_received("passive target");

  MPI_Aint own, theirs;
  MPI_Alloc_mem(sizeof in, MPI_INFO_NULL, &base);
  fill(base, ROOM);
  MPI_Get_address(base, &own);
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
  MPI_Win_attach(win, base, sizeof in);
  MPI_Sendrecv(&own, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
  MPI_Get(in, 2, MPI_INT, right, MPI_Aint_add(theirs, 12), 2, MPI_INT, win);
  MPI_Win_unlock(right, win), show_received("dynamic");
  MPI_Barrier(WORLD);
  MPI_Win_detach(win, base);
  MPI_Win_free(&win);
  MPI_Free_mem(base);
}

int main(int argc, char** argv) {
  start(&argc, &argv);
  fill(out, ROOM);
  messages();
  collectives();
  datatypes();
  communicators();
  active_target();
  passive_target();
  return MPI_Finalize();
}

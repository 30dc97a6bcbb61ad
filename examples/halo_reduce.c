/* Sums the copies of the cells that the subdomains of a periodic 2D grid share, with MPIX_Neighbor_reducew.
 * Usage: halo_reduce [CELLS_A_SIDE [STEPS]] */
#include <mpi.h>
#include <mpix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NEIGHBORS = 8 };

/* The edge or corner that a subdomain shares with its neighbor in the direction (dy, dx). */
static MPI_Datatype shared_with(int side, int dy, int dx) {
  const int sizes[2] = {side, side};
  const int subsizes[2] = {dy == 0 ? side : 1, dx == 0 ? side : 1};
  const int starts[2] = {dy > 0 ? side - 1 : 0, dx > 0 ? side - 1 : 0};
  MPI_Datatype type;
  MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  return type;
}

static int rank_at(const int dims[2], int y, int x) {
  return (y + dims[0]) % dims[0] * dims[1] + (x + dims[1]) % dims[1];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int side = argc > 1 ? atoi(argv[1]) : 64;
  const int steps = argc > 2 ? atoi(argv[2]) : 4;
  int rank, ranks, dims[2] = {0, 0};
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, dims);

  /* What goes out in one direction comes in from the opposite one. */
  int sources[NEIGHBORS], destinations[NEIGHBORS], ones[NEIGHBORS];
  MPI_Aint zeros[NEIGHBORS] = {0};
  MPI_Datatype out[NEIGHBORS], in[NEIGHBORS];
  for (int slot = 0; slot < NEIGHBORS; ++slot) {
    const int direction = slot < 4 ? slot : slot + 1;
    const int dy = direction / 3 - 1;
    const int dx = direction % 3 - 1;
    destinations[slot] = rank_at(dims, rank / dims[1] + dy, rank % dims[1] + dx);
    sources[slot] = rank_at(dims, rank / dims[1] - dy, rank % dims[1] - dx);
    in[NEIGHBORS - 1 - slot] = out[slot] = shared_with(side, dy, dx);
    ones[slot] = 1;
  }
  MPI_Comm grid;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, NEIGHBORS, sources, ones, NEIGHBORS, destinations, ones, MPI_INFO_NULL,
                                 0, &grid);

  const size_t cells = (size_t)side * side;
  double* own = malloc(cells * sizeof(double));
  double* summed = malloc(cells * sizeof(double));
  double total = 0;
  MPI_Barrier(grid);
  MPIX_Mark("start");
  for (int step = 0; step < steps; ++step) {
    for (size_t cell = 0; cell < cells; ++cell) own[cell] = (double)((rank + step + cell) % 7);
    memcpy(summed, own, cells * sizeof(double));
    MPIX_Neighbor_reducew(own, ones, zeros, out, summed, ones, zeros, in, MPI_SUM, grid);
    for (size_t cell = 0; cell < cells; ++cell) total += summed[cell] * (double)((rank + cell) % 5);
  }
  MPIX_Mark("end");

  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, grid);
  if (rank == 0) printf("checksum %.0f\n", total);
  for (int slot = 0; slot < NEIGHBORS; ++slot) MPI_Type_free(&out[slot]);
  MPI_Comm_free(&grid);
  free(own);
  free(summed);
  return MPI_Finalize();
}

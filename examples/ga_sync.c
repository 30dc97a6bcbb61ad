/* A Global Arrays sync: each rank puts 64 B to some random others, flushes, and meets them in a barrier.
 * Usage: ga_sync [TARGETS] */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 8 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int targets = argc > 1 ? atoi(argv[1]) : 16;
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  /* Each origin has its own place at each target. */
  int64_t* places;
  const int64_t data[WORDS] = {rank};
  MPI_Win win;
  MPI_Win_allocate((MPI_Aint)(ranks * sizeof data), sizeof data, MPI_INFO_NULL, MPI_COMM_WORLD, &places, &win);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  MPI_Barrier(MPI_COMM_WORLD);

  const double start = MPI_Wtime();
  uint64_t state = rank;
  for (int put = 0; put < targets; ++put) {
    /* Knuth's generator for MMIX, whose high bits are good. */
    state = state * 6364136223846793005U + 1442695040888963407U;
    MPI_Put(data, WORDS, MPI_INT64_T, (int)((state >> 33) % ranks), rank, WORDS, MPI_INT64_T, win);
  }
  MPI_Win_flush_all(win);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks: %.2f us\n", ranks, (MPI_Wtime() - start) * 1e6);

  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}

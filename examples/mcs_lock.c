/* The queue lock of Mellor-Crummey and Scott over RMA. It guards a sum that is updated by a get and a put.
 * Usage: mcs_lock [ROUNDS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* The words of each rank's window. Only rank 0's TAIL and SUM are used. */
enum { NEXT, BLOCKED, TAIL, SUM, WORDS };
enum { NOBODY = -1 };

static int rank;
static MPI_Win win;

static int fetch(int target, int word, int value, MPI_Op op) {
  int old;
  MPI_Fetch_and_op(&value, &old, MPI_INT, target, word, op, win);
  MPI_Win_flush(target, win);
  return old;
}

static void acquire(void) {
  fetch(rank, NEXT, NOBODY, MPI_REPLACE);
  fetch(rank, BLOCKED, 1, MPI_REPLACE);
  const int before = fetch(0, TAIL, rank, MPI_REPLACE);
  if (before == NOBODY) return;
  fetch(before, NEXT, rank, MPI_REPLACE);
  while (fetch(rank, BLOCKED, 0, MPI_NO_OP)) continue;
}

static void release(void) {
  const int nobody = NOBODY;
  int tail, next;
  MPI_Compare_and_swap(&nobody, &rank, &tail, MPI_INT, 0, TAIL, win);
  MPI_Win_flush(0, win);
  if (tail == rank) return;
  while ((next = fetch(rank, NEXT, 0, MPI_NO_OP)) == NOBODY) continue;
  fetch(next, BLOCKED, 0, MPI_REPLACE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int rounds = argc > 1 ? atoi(argv[1]) : 5;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  _Alignas(16) static int words[WORDS] = {NOBODY, 0, NOBODY, 0};
  MPI_Win_create(words, sizeof words, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_lock_all(0, win);
  for (int round = 0; round < rounds; ++round) {
    int sum;
    acquire();
    MPI_Get(&sum, 1, MPI_INT, 0, SUM, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    sum += rank + 1;
    MPI_Put(&sum, 1, MPI_INT, 0, SUM, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    release();
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  if (rank == 0) printf("sum %d\n", words[SUM]);
  return MPI_Finalize();
}

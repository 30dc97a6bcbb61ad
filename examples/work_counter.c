/* Deals out tasks of unequal length from a shared counter, as NWChem does. Usage: work_counter [TASKS] */
#include <mpi.h>
#include <mpix.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const long tasks = argc > 1 ? atol(argv[1]) : 100;
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  _Alignas(16) long counter = 0;
  MPI_Win win;
  MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_lock_all(0, win);

  MPIX_Mark("start");
  long done[2] = {0, 0};
  for (;;) {
    const long one = 1;
    long task;
    MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_flush(0, win);
    if (task >= tasks) break;
    MPIX_Compute(1e-5 * (double)(1 + task % 7));
    done[0] += 1;
    done[1] += task * task;
  }
  MPIX_Mark("end");

  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  MPI_Allreduce(MPI_IN_PLACE, done, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld tasks, whose squares sum to %ld\n", done[0], done[1]);
  return MPI_Finalize();
}

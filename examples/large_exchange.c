/* Rank 0 sends more than 2^31 elements to rank 1, and gets them back. It needs MPI 4, and 2.1 GiB on each rank. */
#include <mpi.h>
#include <mpix.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const MPI_Count count = ((MPI_Count)1 << 31) + 4096;
  signed char* data = calloc(count, 1);
  if (data == NULL) return MPI_Abort(MPI_COMM_WORLD, 1);

  MPI_Barrier(MPI_COMM_WORLD);
  MPIX_Mark("start");
  if (rank == 0) {
    data[count - 1] = 41;
    MPI_Send_c(data, count, MPI_INT8_T, 1, 0, MPI_COMM_WORLD);
    MPI_Recv_c(data, count, MPI_INT8_T, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("the last element is %d\n", data[count - 1]);
  } else if (rank == 1) {
    MPI_Recv_c(data, count, MPI_INT8_T, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ++data[count - 1];
    MPI_Send_c(data, count, MPI_INT8_T, 0, 0, MPI_COMM_WORLD);
  }
  MPIX_Mark("end");
  free(data);
  return MPI_Finalize();
}

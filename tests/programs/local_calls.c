/* Makes the calls that are no ops, on 4 ranks of one node, and prints what comes of them. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "show.h"

#define WORLD MPI_COMM_WORLD

static int copies, deletions, handled;

static int copy_doubled(MPI_Comm comm, int key, void* state, void* value, void* copy, int* flag) {
  (void)comm, (void)key, (void)state;
  *(long*)copy = 2 * (long)value;
  *flag = 1;
  ++copies;
  return MPI_SUCCESS;
}

static int count_deletion(MPI_Comm comm, int key, void* value, void* state) {
  (void)comm, (void)key, (void)state;
  deletions += (int)(long)value;
  return MPI_SUCCESS;
}

static void attributes_and_info(void) {
  int key, flag, length, count, *most_tag;
  long value = 0;
  char text[MPI_MAX_INFO_KEY + 1];
  MPI_Comm copy;
  MPI_Comm_create_keyval(copy_doubled, count_deletion, &key, NULL);
  MPI_Comm_set_attr(WORLD, key, (void*)3);
  MPI_Comm_set_attr(WORLD, key, (void*)(long)(10 + rank));
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_get_attr(copy, key, &value, &flag), show("attribute", 10 * value + flag);
  MPI_Comm_set_name(copy, "a copy");
  MPI_Comm_get_name(copy, text, &length), show("name", length);
  MPI_Comm_compare(WORLD, copy, &flag), show("congruent", flag == MPI_CONGRUENT);
  MPI_Comm_free(&copy);
  MPI_Comm_delete_attr(WORLD, key);
  MPI_Comm_free_keyval(&key), show("callbacks", 1000 * copies + deletions);
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &most_tag, &flag), show("tag_ub", flag && *most_tag >= 32767);
  MPI_Type_get_name(MPI_UNSIGNED_LONG, text, &length), show("type name", strcmp(text, "MPI_UNSIGNED_LONG"));

  MPI_Info info, other;
  MPI_Info_create(&info);
  MPI_Info_set(info, "first", "1");
  MPI_Info_set(info, "second", "two");
  MPI_Info_set(info, "first", "eleven");
  MPI_Info_dup(info, &other);
  MPI_Info_delete(info, "first");
  MPI_Info_get_nkeys(info, &count), show("keys", count);
  MPI_Info_get_nthkey(other, 1, text), show("second key", strcmp(text, "second"));
  MPI_Info_get_valuelen(other, "first", &length, &flag), show("length", 10 * length + flag);
  MPI_Info_get(other, "first", 100, text, &flag), show("value", strcmp(text, "eleven"));
  MPI_Info_free(&info);
  MPI_Info_free(&other), show("freed", other == MPI_INFO_NULL);
}

static int is_of_class(int code, int sought) {
  int found;
  MPI_Error_class(code, &found);
  return found == sought;
}

static void handle(MPI_Comm* comm, int* code, ...) { handled += *comm == WORLD && is_of_class(*code, MPI_ERR_RANK); }

static void errors(void) {
  int data[4] = {0}, made_class, made_code, length;
  char text[MPI_MAX_ERROR_STRING];
  double real = 0;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  show("rank", is_of_class(MPI_Send(data, 1, MPI_INT, ranks, 0, WORLD), MPI_ERR_RANK));
  show("tag", is_of_class(MPI_Send(data, 1, MPI_INT, 0, -5, WORLD), MPI_ERR_TAG));
  show("count", is_of_class(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT));
  show("type", is_of_class(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE));
  show("buffer", is_of_class(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER));
  show("comm", is_of_class(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM));
  show("root", is_of_class(MPI_Bcast(data, 1, MPI_INT, ranks, WORLD), MPI_ERR_ROOT));
  show("op", is_of_class(MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_BAND, WORLD), MPI_ERR_OP));
  show("topology", is_of_class(MPI_Cartdim_get(WORLD, &length), MPI_ERR_TOPOLOGY));
  MPI_Send(data, 2, MPI_INT, right, 0, WORLD);
  show("truncate", is_of_class(MPI_Recv(data, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE));
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(data + 2, 1, MPI_INT, left, 0, WORLD, &request);
  MPI_Send(data, 2, MPI_INT, right, 0, WORLD);
  show("in status", is_of_class(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS) &&
                        is_of_class(status.MPI_ERROR, MPI_ERR_TRUNCATE));

  MPI_Win win;
  MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  show("no epoch", is_of_class(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC));
  MPI_Win_free(&win);

  MPI_Add_error_class(&made_class);
  MPI_Add_error_code(made_class, &made_code);
  MPI_Add_error_string(made_code, "ours");
  MPI_Error_string(made_code, text, &length), show("own error", is_of_class(made_code, made_class) + 10 * length);
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(handle, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  MPI_Errhandler_free(&handler);
  MPI_Send(data, 1, MPI_INT, ranks, 0, WORLD), show("handled", handled);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void show_contents(MPI_Datatype type) {
  int integers[16], counts[3], combiner, size;
  MPI_Aint addresses[4], lower_bound, extent;
  MPI_Datatype parts[4];
  MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
  MPI_Type_get_contents(type, 16, 4, 4, integers, addresses, parts);
  if (combiner == MPI_COMBINER_SUBARRAY) integers[counts[0] - 1] = integers[counts[0] - 1] == MPI_ORDER_C;
  MPI_Type_size(parts[counts[2] - 1], &size);
  if (combiner == MPI_COMBINER_STRUCT) MPI_Type_free(&parts[1]);
  show("contents",
       digest(counts, 3) + digest(integers, counts[0]) + size + (counts[1] > 0 ? addresses[counts[1] - 1] : 0));
  MPI_Type_get_extent(type, &lower_bound, &extent), show("extent", 1000 * lower_bound + extent);
  MPI_Type_get_true_extent(type, &lower_bound, &extent), show("true extent", 1000 * lower_bound + extent);
}

static void datatypes(void) {
  MPI_Datatype column, mixed, box, absolute;
  MPI_Type_vector(3, 2, 5, MPI_SHORT, &column), show_contents(column);
  MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){8, 16}, (MPI_Datatype[]){MPI_DOUBLE, column}, &mixed);
  MPI_Type_free(&column), show_contents(mixed);
  MPI_Type_create_subarray(2, (int[]){4, 6}, (int[]){2, 3}, (int[]){1, 2}, MPI_ORDER_C, MPI_INT, &box),
      show_contents(box);

  int out[8], in[24] = {0}, count, elements;
  MPI_Status status;
  fill(out, 8);
  MPI_Type_commit(&box);
  MPI_Sendrecv(out, 4, MPI_INT, right, 0, in, 1, box, left, 0, WORLD, &status);
  MPI_Get_count(&status, box, &count);
  MPI_Get_elements(&status, box, &elements), show("elements", 10 * elements + (count == MPI_UNDEFINED));

  MPI_Request request;
  MPI_Irecv(in, 8, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &request);
  MPI_Send(out, 1, MPI_INT, right, 5, WORLD);
  for (int done = 0; !done;) MPI_Request_get_status(request, &done, &status);
  show("get_status", 10 * status.MPI_SOURCE + (request != MPI_REQUEST_NULL));
  MPI_Wait(&request, &status);

  MPI_Aint places[2];
  MPI_Get_address(&out[1], &places[0]);
  places[1] = MPI_Aint_add(places[0], 2 * sizeof(int));
  MPI_Type_create_hindexed_block(2, 1, places, MPI_INT, &absolute);
  MPI_Type_commit(&absolute);
  MPI_Sendrecv(MPI_BOTTOM, 1, absolute, right, 0, in, 2, MPI_INT, left, 0, WORLD, &status),
      show("bottom", digest(in, 2));
  MPI_Type_free(&absolute), MPI_Type_free(&box), MPI_Type_free(&mixed);
}

static void groups_and_topologies(void) {
  MPI_Group all, odd, none;
  int found, other, dims[3], periods[2], coords[2];
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 2, (int[]){3, 1}, &odd);
  MPI_Group_rank(odd, &found), show("group rank", found == MPI_UNDEFINED ? -1 : found);
  MPI_Group_translate_ranks(odd, 2, (int[]){0, 1}, all, coords), show("translated", digest(coords, 2));
  MPI_Group_difference(odd, all, &none);
  MPI_Group_compare(none, MPI_GROUP_EMPTY, &found), show("empty", found == MPI_IDENT);
  MPI_Group_free(&none), MPI_Group_free(&odd), MPI_Group_free(&all);

  long shapes = 0;
  for (int size = 1; size <= 300; ++size) {
    dims[0] = dims[1] = dims[2] = 0;
    MPI_Dims_create(size, 2 + size % 2, dims);
    shapes += digest(dims, 3);
  }
  show("dims", shapes);
  MPI_Comm grid, graph;
  MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &grid);
  MPI_Cart_get(grid, 2, dims, periods, coords), show("coords", digest(coords, 2) + 100 * periods[0]);
  MPI_Cart_rank(grid, (int[]){-1, 1}, &found), show("cart rank", found);
  MPI_Cart_shift(grid, 1, 1, &found, &other), show("shift", found == MPI_PROC_NULL ? 10 + other : found);
  int weights[2] = {rank, 7}, peers[2];
  MPI_Dist_graph_create_adjacent(WORLD, 1, &left, weights, 1, &right, weights + 1, MPI_INFO_NULL, 0, &graph);
  MPI_Dist_graph_neighbors(graph, 1, peers, dims, 1, peers + 1, dims + 1),
      show("neighbors", digest(peers, 2) + 1000 * digest(dims, 2));
  MPI_Comm_free(&grid), MPI_Comm_free(&graph);
}

static void shared_window(void) {
  int *own, *theirs, *flavor, unit, flag;
  MPI_Aint bytes;
  MPI_Win win;
  MPI_Win_allocate_shared((rank + 1) * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &own, &win);
  MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &flag), show("flavor", *flavor == MPI_WIN_FLAVOR_SHARED);
  MPI_Win_shared_query(win, right, &bytes, &unit, &theirs), show("layout", 100 * (theirs - own) + bytes);
  MPI_Win_lock_all(0, win);
  *own = 0;
  MPI_Win_sync(win), MPI_Barrier(WORLD), MPI_Win_sync(win);
  /* A token goes round by loads and stores alone. */
  if (rank == 0) *theirs = 1;
  do MPI_Win_sync(win);
  while (*(volatile int*)own == 0);
  if (rank != 0) *theirs = *own + 1;
  MPI_Win_sync(win), show("token", *own);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

#if MPI_VERSION >= 4
static void show_large_contents(MPI_Datatype type) {
  int integers[4] = {0}, combiner;
  MPI_Count lengths[4], counts[16];
  MPI_Datatype part;
  MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &combiner);
  MPI_Type_get_contents_c(type, 4, 0, 16, 1, integers, NULL, counts, &part);
  long all = integers[0];
  for (int at = 0; at < 4; ++at) all = 10 * all + lengths[at];
  for (int at = 0; at < lengths[2]; ++at) all = 10 * all + counts[at];
  show("large contents", all);
  MPI_Type_free(&type);
}

static void large_datatypes(void) {
  const MPI_Count sizes[] = {5, 6}, subsizes[] = {2, 3}, starts[] = {1, 0};
  MPI_Datatype made;
  MPI_Type_create_subarray_c(2, sizes, subsizes, starts, MPI_ORDER_C, MPI_INT, &made), show_large_contents(made);
  MPI_Type_create_hindexed_c(2, subsizes, sizes, MPI_CHAR, &made), show_large_contents(made);
  MPI_Type_create_hvector_c(2, 3, 7, MPI_CHAR, &made), show_large_contents(made);
}
#else
static void large_datatypes(void) {}
#endif

static void count_ints(void* in, void* inout, int* count, MPI_Datatype* type) {
  (void)in, (void)count;
  *(int*)inout = *type == MPI_INT ? 1 : *type == MPI_INT32_T ? 2 : 0;
}

/* Both reductions are under way at once, on two names for one type. */
static void operators(void) {
  int values[2] = {0};
  MPI_Op op;
  MPI_Request requests[2];
  MPI_Op_create(count_ints, 1, &op);
  MPI_Iallreduce(MPI_IN_PLACE, &values[0], 1, MPI_INT, op, WORLD, &requests[0]);
  MPI_Iallreduce(MPI_IN_PLACE, &values[1], 1, MPI_INT32_T, op, WORLD, &requests[1]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE), MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  show("operator's types", 10 * values[0] + values[1]);
}

static char large[1 << 20] = {1};
static _Thread_local int own_to_thread = 5;

int main(int argc, char** argv) {
  start(&argc, &argv);
  srand(rank);
  large[sizeof large - 1] = (char)rank;
  own_to_thread += rank;
  for (int option; (option = getopt(argc, argv, "a:b")) != -1;) show("option", option + 1000 * optind);
  MPI_Sendrecv(large + sizeof large - 1, 1, MPI_CHAR, right, 0, large + 1, 1, MPI_CHAR, left, 0, WORLD,
               MPI_STATUS_IGNORE);
  show("variables", 100 * large[0] + 10 * large[1] + own_to_thread);
  show("rand", rand());
  char words[] = {'a', ' ', (char)('b' + rank), 0};
  show("strtok", *strtok(words, " "));
  show("strtok", *strtok(NULL, " "));
  srand48(rank), MPI_Barrier(WORLD), show("mrand48", mrand48());
  show("c2f", MPI_Comm_f2c(MPI_Comm_c2f(WORLD)) == WORLD);
  large_datatypes();
  operators();
  MPI_Allreduce(MPI_IN_PLACE, large + 1, 1, MPI_CHAR, MPI_SUM, WORLD), show("char", large[1]);
  attributes_and_info();
  errors();
  datatypes();
  groups_and_topologies();
  shared_window();
  return MPI_Finalize();
}

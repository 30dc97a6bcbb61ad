// Builds datatypes in a real MPI and says what it makes of them.
//
// Each line of input is one constructor's call, as numbers; an old type is the number of one of the last two lines, or
// -1 to -4 for byte, short, int and double. Each line of output is that type's size, lower bound and extent, and then
// the displacement of each byte that MPI_Pack takes from two items of it.

#include <mpi.h>

#include <iostream>
#include <string>
#include <vector>

namespace {

std::vector<MPI_Datatype> made;

template <class T>
T read() {
  T value{};
  std::cin >> value;
  return value;
}

template <class T>
std::vector<T> read_list(int count) {
  std::vector<T> list(count);
  for (T& item : list) item = read<T>();
  return list;
}

MPI_Datatype read_type() {
  const MPI_Datatype predefined[] = {MPI_BYTE, MPI_SHORT, MPI_INT, MPI_DOUBLE};
  const int number = read<int>();
  return number < 0 ? predefined[-number - 1] : made.at(number);
}

MPI_Datatype construct(const std::string& kind) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const MPI_Datatype old = read_type();
  const int count = read<int>();
  if (kind == "contiguous") MPI_Type_contiguous(count, old, &type);
  if (kind == "dup") MPI_Type_dup(old, &type);
  if (kind == "resized") MPI_Type_create_resized(old, count, read<int>(), &type);
  if (kind.ends_with("vector") || kind == "indexed_block") {
    const int length = read<int>();
    if (kind == "vector") MPI_Type_vector(count, length, read<int>(), old, &type);
    if (kind == "hvector") MPI_Type_create_hvector(count, length, read<int>(), old, &type);
    if (kind == "indexed_block") MPI_Type_create_indexed_block(count, length, read_list<int>(count).data(), old, &type);
  } else if (kind.ends_with("indexed") || kind == "struct") {
    const std::vector<int> lengths = read_list<int>(count);
    const std::vector<MPI_Aint> places = read_list<MPI_Aint>(count);
    std::vector<MPI_Datatype> types(kind == "struct" ? count : 0);
    for (MPI_Datatype& each : types) each = read_type();
    if (kind == "indexed")
      MPI_Type_indexed(count, lengths.data(), std::vector<int>(places.begin(), places.end()).data(), old, &type);
    if (kind == "hindexed") MPI_Type_create_hindexed(count, lengths.data(), places.data(), old, &type);
    if (kind == "struct") MPI_Type_create_struct(count, lengths.data(), places.data(), types.data(), &type);
  } else if (kind == "subarray") {
    const std::vector<int> all = read_list<int>(3 * count);
    MPI_Type_create_subarray(count, all.data(), &all[count], &all[2 * count],
                             read<int>() == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN, old, &type);
  }
  MPI_Type_commit(&type);
  return type;
}

void describe(MPI_Datatype type) {
  constexpr int middle = 1 << 15;
  int size = 0;
  MPI_Aint lower_bound = 0;
  MPI_Aint extent = 0;
  MPI_Type_size(type, &size);
  MPI_Type_get_extent(type, &lower_bound, &extent);
  std::cout << size << ' ' << lower_bound << ' ' << extent;
  // Memory holds the low byte of each address in one pass, and the high byte in the other.
  std::vector<int> addresses(2 * size);
  for (const int shift : {0, 8}) {
    std::vector<unsigned char> memory(2 * middle);
    std::vector<unsigned char> packed(2 * size + 1);
    for (int at = 0; at < 2 * middle; ++at) memory[at] = static_cast<unsigned char>(at >> shift);
    int position = 0;
    MPI_Pack(&memory[middle], 2, type, packed.data(), 2 * size + 1, &position, MPI_COMM_SELF);
    for (int i = 0; i < 2 * size; ++i) addresses[i] += packed[i] << shift;
  }
  for (const int address : addresses) std::cout << ' ' << address - middle;
  std::cout << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (std::string kind; std::cin >> kind;) {
    describe(made.emplace_back(construct(kind)));
    // With some 770 types alive, MPI_Pack of MPICH 4.0.2 leaves bytes out.
    if (made.size() > 2) MPI_Type_free(&made[made.size() - 3]);
  }
  for (MPI_Datatype& type : made) {
    if (type != MPI_DATATYPE_NULL) MPI_Type_free(&type);
  }
  MPI_Finalize();
}

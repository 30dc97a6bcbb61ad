// The functions that are only named in the trace. All their arguments are integers or pointers, at most 13, so one
// signature passes them on. That is why this file must not see mpi.h.

#include "interpose.hpp"

#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m

#pragma GCC visibility push(default)
#define UNMODELLED(name)                                                                                        \
  extern "C" int PMPI_##name(WORDS) {                                                                           \
    static auto* const real = breakeven::recorder::next_function<int(WORDS)>("PMPI_" #name);                    \
    return breakeven::recorder::record_unmodelled("MPI_" #name,                                                 \
                                                  [&] { return real(a, b, c, d, e, f, g, h, i, j, k, l, m); }); \
  }                                                                                                             \
  extern "C" int MPI_##name(WORDS) __attribute__((alias("PMPI_" #name)));
#include "calls/unmodelled.inc"
#pragma GCC visibility pop

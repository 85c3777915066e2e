#include <mpi.h>

#include <cstdlib>

#include "core/parallel/launcher.hpp"

#if defined(__SANITIZE_ADDRESS__)
/// Open MPI leaks, so a process that has used it is not searched for leaks.
extern "C" int __lsan_is_turned_off() {
  int started = 0;
  MPI_Initialized(&started);
  return started;
}
#endif

namespace recko {

int library_communicator(const Communicator& ranks) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) {
    // Alone, Open MPI needs no daemon and no network, and starts sooner without them.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    std::atexit([] { MPI_Finalize(); });
  }
  return MPI_Comm_c2f(ranks.size() > 1 ? MPI_COMM_WORLD : MPI_COMM_SELF);
}

}  // namespace recko

#include "core/parallel/launcher.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/base/error.hpp"

namespace recko {

int launched_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = std::getenv(name))
      return static_cast<int>(std::strtol(rank, nullptr, 10));
  }
  return 0;
}

void refuse_lone_copies(const Communicator& world) {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  const long count = tasks == nullptr ? 1 : std::strtol(tasks, nullptr, 10);
  // Of the shells that srun --pty starts, only one gets the terminal, and runs what is typed.
  const bool typed = std::getenv("SLURM_PTY_WIN_COL") != nullptr && isatty(STDIN_FILENO) == 1;
  if (world.size() == 1 && count > 1 && !typed && std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) {
    fail(Status::usage, "srun started {} tasks that MPI does not connect; use srun --mpi=pmix",
         count);
  }
}

}  // namespace recko

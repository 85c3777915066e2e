#pragma once

#include "core/parallel/communicator.hpp"

namespace recko {

/// The rank that a launcher gave this process, without starting MPI; 0 if there is none.
int launched_rank();

/// Several copies that srun starts without MPI would all do the same work.
void refuse_lone_copies(const Communicator& world);

}  // namespace recko

#pragma once

#include "core/parallel/communicator.hpp"

namespace recko {

/// The rank that a launcher gave this process, without starting MPI; 0 if there is none.
int launched_rank();

/// Several copies that srun starts without MPI would all do the same work.
void refuse_lone_copies(const Communicator& world);

/// The Fortran handle of these ranks, for a library that calls MPI itself. A process that no
/// launcher started gets its MPI here.
int library_communicator(const Communicator& ranks);

}  // namespace recko

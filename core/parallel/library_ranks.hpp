#pragma once

#include "core/parallel/communicator.hpp"

namespace recko {

/// The Fortran handle of these ranks, for a library that calls MPI itself. A process that no
/// launcher started gets its MPI here.
int library_communicator(const Communicator& ranks);

}  // namespace recko

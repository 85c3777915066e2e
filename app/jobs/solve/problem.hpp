#pragma once

#include "app/run/job.hpp"
#include "core/solvers/linear_solver.hpp"

namespace recko::solve {

io::Schema keys();

/// What a deck asks to have solved.
struct Problem {
  LinearSystem system;
  SparseMatrix right_sides;  ///< A row for each.
  bool solution_is_ones = false;
};

Problem read_problem(const Context& context);

}  // namespace recko::solve
